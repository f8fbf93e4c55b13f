package v1

import (
	"testing"

	"sigs.k8s.io/yaml"
)

func hashOf(t *testing.T, spec string) string {
	t.Helper()
	var pool NodePool
	if err := yaml.UnmarshalStrict([]byte(spec), &pool.Spec); err != nil {
		t.Fatal(err)
	}
	return pool.Hash()
}

func TestHashMatchesKarpentersPublishedValues(t *testing.T) {
	for want, spec := range map[string]string{
		"6821555240594823858": `{nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, expireAfter: 720h}`,
		"377058807571762610":  `{nodeClassRef: {kind: EC2NodeClass, name: default}, expireAfter: 720h, terminationGracePeriod: 1h}`,
	} {
		if got := hashOf(t, "template: {spec: "+spec+"}"); got != want {
			t.Errorf("hash of %s = %s, want %s", spec, got, want)
		}
	}
}

func TestHashChangesOnlyWithWhatDrifts(t *testing.T) {
	// Specs in one group hash alike, and no two groups do.
	groups := [][]string{
		{
			`{}`,
			`template: {metadata: {}}`,
			`template: {spec: {expireAfter: Never}}`,
			`template: {spec: {requirements: [{key: a, operator: Exists}]}}`,
			`{weight: 3, limits: {cpu: 1}, disruption: {consolidateAfter: 1m}}`,
		},
		{`template: {spec: {expireAfter: 90m}}`, `template: {spec: {expireAfter: 1h30m}}`},
		{`template: {spec: {expireAfter: 0s}}`},
		{`template: {spec: {terminationGracePeriod: 90m}}`},
		{`template: {spec: {terminationGracePeriod: 0s}}`},
		{`template: {spec: {nodeClassRef: {name: other}}}`},
		{`template: {metadata: {labels: {}}}`},
		{`template: {metadata: {labels: {a: b}}}`},
		{`template: {metadata: {labels: {b: a}}}`},
		{`template: {metadata: {annotations: {a: b}}}`},
		{`template: {spec: {taints: []}}`},
		{`template: {spec: {taints: [{key: a}, {key: b}]}}`, `template: {spec: {taints: [{key: b}, {key: a}]}}`},
		{`template: {spec: {taints: [{key: a}, {key: b, value: c}]}}`},
		{`template: {spec: {taints: [{key: a}, {key: b, effect: NoExecute}]}}`},
		{
			`template: {spec: {taints: [{key: a}, {key: b, timeAdded: "2026-01-02T03:04:05Z"}]}}`,
			`template: {spec: {taints: [{key: a}, {key: b, timeAdded: "2026-01-02T05:04:05+02:00"}]}}`,
		},
		{`template: {spec: {startupTaints: [{key: a}, {key: b}]}}`},
	}
	seen := map[string]string{}
	for _, group := range groups {
		hash := hashOf(t, group[0])
		if other, clash := seen[hash]; clash {
			t.Errorf("%s hashes like %s", group[0], other)
		}
		seen[hash] = group[0]
		for _, spec := range group[1:] {
			if hashOf(t, spec) != hash {
				t.Errorf("%s does not hash like %s", spec, group[0])
			}
		}
	}
}
