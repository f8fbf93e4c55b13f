package peer

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	upstream "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

func TestPoolHashIsKarpenters(t *testing.T) {
	if karpv1.HashVersion != upstream.NodePoolHashVersion {
		t.Fatalf("hash version %s, but Karpenter's is %s", karpv1.HashVersion, upstream.NodePoolHashVersion)
	}
	// Karpenter's hash of a timeAdded depends on its process's time zone, which in a container has no offset.
	local := time.Local
	time.Local = time.FixedZone("", 0)
	t.Cleanup(func() { time.Local = local })

	const templates = 5000
	hashes := map[string]bool{}
	for seed := range uint64(templates) {
		text, err := json.Marshal(object{"spec": object{"template": dice{rand.New(rand.NewPCG(seed, 0))}.template()}})
		var ours karpv1.NodePool
		var theirs upstream.NodePool
		if err := errors.Join(err, json.Unmarshal(text, &ours), json.Unmarshal(text, &theirs)); err != nil {
			t.Fatalf("seed %d: %v in %s", seed, err, text)
		}
		want := theirs.Hash()
		if got := ours.Hash(); got != want {
			t.Fatalf("seed %d: hash %s, but Karpenter's is %s, of %s", seed, got, want, text)
		}
		// The controller hashes copies from its cache, which must keep empty apart from absent.
		if got := ours.DeepCopy().Hash(); got != want {
			t.Fatalf("seed %d: a copy has the hash %s, but Karpenter's is %s, of %s", seed, got, want, text)
		}
		hashes[want] = true
	}
	if len(hashes) < templates/2 {
		t.Errorf("only %d different hashes among %d templates", len(hashes), templates)
	}
}

type object = map[string]any

// dice draw from few values, so that duplicates and swapped keys and values are common.
type dice struct{ *rand.Rand }

func (d dice) pick(values ...string) string { return values[d.IntN(len(values))] }

// some leaves out each field one time in three.
func (d dice) some(required object, keysAndValues ...any) object {
	for i := 0; i < len(keysAndValues); i += 2 {
		if d.IntN(3) > 0 {
			required[keysAndValues[i].(string)] = keysAndValues[i+1]
		}
	}
	return required
}

func (d dice) template() object {
	class := d.some(object{"kind": d.pick("EC2NodeClass", "KWOKNodeClass"), "name": d.pick("default", "gpu", "a")},
		"group", d.pick("karpenter.k8s.aws", "karpenter.kwok.sh", ""))
	spec := d.some(object{"nodeClassRef": class},
		"requirements", []object{{"key": d.key(), "operator": "In", "values": []string{d.value()}}},
		"taints", d.taints(),
		"startupTaints", d.taints(),
		"terminationGracePeriod", d.duration(),
		"expireAfter", d.pick("Never", d.duration(), d.duration()))
	return d.some(object{"spec": spec}, "metadata", d.some(object{}, "labels", d.entries(), "annotations", d.entries()))
}

func (d dice) key() string { return d.pick("a", "b", "team", "example.com/a", "nvidia.com/gpu") }

func (d dice) value() string { return d.pick("", "a", "b", "true", "Größe 1") }

func (d dice) duration() string {
	return d.pick("0s", "0h0m", "1s", "30s", "90m", "1h30m", "5400s", "30m1h", "720h", "0720h0m0s", "87600h")
}

func (d dice) entries() object {
	entries := object{}
	for range d.IntN(4) {
		entries[d.key()] = d.value()
	}
	return entries
}

func (d dice) taints() []object {
	taints := []object{}
	for range d.IntN(5) {
		taint := d.some(object{"key": d.key(), "effect": d.pick("NoSchedule", "PreferNoSchedule", "NoExecute")}, "value", d.value())
		switch d.IntN(6) {
		case 0:
			taint["timeAdded"] = d.pick("2026-01-02T03:04:05Z", "2026-01-02T05:04:05+02:00", "2026-01-02T03:04:05.25Z", "1970-01-01T00:00:00Z", "0001-01-01T00:00:00Z")
		case 1:
			taint["timeAdded"] = nil
		case 2:
			taints = append(taints, taint)
		}
		taints = append(taints, taint)
	}
	return taints
}
