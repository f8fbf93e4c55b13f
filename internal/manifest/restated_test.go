package manifest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestOnlyWhatAnEditChangesInALiveClusterIsNoted(t *testing.T) {
	const applied = `apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  weight: 1
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
`
	const (
		class = "stdin:1: document 1 (EC2NodeClass default): replaces the cluster's EC2NodeClass"
		pool  = "stdin:10: document 2 (NodePool general): replaces the cluster's NodePool"
	)
	for name, test := range map[string]struct{ edits, want []string }{
		"nothing":       {},
		"the pool":      {[]string{"weight: 1", "weight: 2"}, []string{pool}},
		"an annotation": {[]string{"{name: general}", `{name: general, annotations: {tenon.sh/surge: "true"}}`}, []string{pool}},
		"the class":     {[]string{"sg-1", "sg-2"}, []string{class}},
		"both":          {[]string{"sg-1", "sg-2", "weight: 1", "weight: 2"}, []string{class, pool}},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, err := readText(applied, DefaultLimits())
			if err != nil {
				t.Fatal(err)
			}
			var live []client.Object
			for _, d := range cluster.Documents {
				d.Object.SetUID("stored")
				d.Object.SetAnnotations(map[string]string{"karpenter.sh/nodepool-hash": "1"})
				live = append(live, d.Object)
			}
			edited := strings.NewReplacer(test.edits...).Replace(applied)
			input, err := Sources{Live: live, Paths: []string{"-"}, Stdin: strings.NewReader(edited)}.Read(DefaultLimits())
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, input.Notes); diff != "" {
				t.Errorf("notes (-want +got):\n%s", diff)
			}
		})
	}
}
