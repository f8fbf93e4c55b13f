package plan_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

var worlds = flag.Uint64("worlds", 500, "how many random clusters each property is tried on")

func (w world) snapshot(t *testing.T) *model.Snapshot {
	t.Helper()
	snapshot, err := ingest.Snapshot(w.Objects, func(karpv1.NodeClassReference) ([]*model.InstanceType, error) { return w.types, nil })
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func (w world) podsOf(pods []*model.Pod) []*corev1.Pod {
	objects := make([]*corev1.Pod, len(pods))
	for i, pod := range pods {
		objects[i] = w.pod(pod.Name)
	}
	return objects
}

func forEachWorld(t *testing.T, check func(w world, decided *plan.Plan, d dice) error) {
	t.Helper()
	t.Parallel()
	failures := 0
	for seed := range *worlds {
		w := generate(seed)
		decided := plan.Provision(w.snapshot(t), plan.Options{})
		if err := check(w, decided, dice{rand.New(rand.NewPCG(seed, 2))}); err != nil {
			t.Errorf("seed %d: %v\n%s", seed, err, transcript(decided))
			if failures++; failures == 3 {
				return
			}
		}
	}
}

func TestEveryPodIsAccountedForOnce(t *testing.T) {
	forEachWorld(t, func(w world, decided *plan.Plan, _ dice) error {
		var got, want []string
		note := func(names *[]string, pods ...*model.Pod) {
			for _, pod := range pods {
				*names = append(*names, pod.Name)
			}
			slices.Sort(*names)
		}
		note(&want, w.snapshot(t).Pending...)
		for _, node := range decided.NewNodes {
			if len(node.Pods) == 0 {
				return fmt.Errorf("an empty %s is bought", node.Type.Name)
			}
			note(&got, node.Pods...)
		}
		for _, assignment := range decided.Existing {
			note(&got, assignment.Pods...)
		}
		for _, refusal := range decided.Unschedulable {
			note(&got, refusal.Pod)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("pods (-want +got):\n%s", diff)
		}
		return nil
	})
}

func TestPodsCanBindWhateverTheCloudPicks(t *testing.T) {
	forEachWorld(t, func(w world, decided *plan.Plan, d dice) error {
		for _, assignment := range decided.Existing {
			if err := w.holds(w.node(assignment.Node.Name), w.podsOf(assignment.Pods)); err != nil {
				return err
			}
		}
		for i, planned := range decided.NewNodes {
			choices, sizes := choicesFor(planned), sets.New[string]()
			if !slices.Contains(choices, asPlanned(planned)) {
				return fmt.Errorf("the order for node %d leaves out what was planned", i)
			}
			for _, choice := range choices {
				sizes.Insert(choice.Type.Labels[coresKey])
				if err := w.holds(launched("fall-back "+choice.Type.Name, planned, choice), w.podsOf(planned.Pods)); err != nil {
					return err
				}
			}
			if len(sizes) < minValuesOf(planned.Pool.Requirements) && planned.Offering.Reservation == nil {
				return fmt.Errorf("the order for node %d spans only the sizes %v", i, sets.List(sizes))
			}
		}
		if _, found := w.sequencer().order(w.bindings(decided, d.anyChoice)); !found {
			return errors.New("in no order could the pods be bound")
		}
		return nil
	})
}

func TestLimitsHoldWhateverTheCloudPicks(t *testing.T) {
	forEachWorld(t, func(_ world, decided *plan.Plan, _ dice) error {
		worst := map[*model.Pool]model.Resources{}
		reserved := sets.New[*model.Reservation]()
		for _, planned := range decided.NewNodes {
			largest := model.Resources{"nodes": 1}
			for _, choice := range choicesFor(planned) {
				largest["cpu"] = max(largest["cpu"], choice.Type.Capacity["cpu"])
				if r := choice.Offering.Reservation; r != nil && reserved.Has(r) {
					return fmt.Errorf("the one place in %s could be taken twice", r.ID)
				}
				reserved.Insert(choice.Offering.Reservation)
			}
			largest.Add(worst[planned.Pool])
			worst[planned.Pool] = largest
		}
		for pool, total := range worst {
			for name, limit := range pool.Limits {
				if total[name] > limit {
					return fmt.Errorf("%s could reach %d %s, over its limit of %d", pool.Name, total[name], name, limit)
				}
			}
		}
		return nil
	})
}

func TestBruteForceFindsNoPlaceForARefusedPod(t *testing.T) {
	forEachWorld(t, func(w world, decided *plan.Plan, _ dice) error { return w.checkRefusals(decided) })
}

func TestTheOrderOfInputMakesNoDifference(t *testing.T) {
	forEachWorld(t, func(w world, decided *plan.Plan, d dice) error {
		shuffle(d, w.Pods)
		shuffle(d, w.Nodes)
		shuffle(d, w.NodePools)
		shuffle(d, w.DaemonSets)
		shuffle(d, w.types)
		if diff := cmp.Diff(transcript(decided), transcript(plan.Provision(w.snapshot(t), plan.Options{}))); diff != "" {
			return fmt.Errorf("after shuffling (-before +after):\n%s", diff)
		}
		return nil
	})
}

func shuffle[T any](d dice, items []T) {
	d.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// withLaunching returns the snapshot as it is once the plan's claims have launched.
func withLaunching(snapshot model.Snapshot, decided *plan.Plan) *model.Snapshot {
	snapshot.Nodes = slices.Clone(snapshot.Nodes)
	for i, planned := range decided.NewNodes {
		name := fmt.Sprint("claim-", i)
		snapshot.Nodes = append(snapshot.Nodes, &model.Node{
			Claim: name, Pool: planned.Pool.Name, Taints: planned.Pool.Taints, Planned: planned.Record(), Reservation: planned.Offering.Labels[model.LabelReservation],
			Labels:   launched(name, planned, model.Choice{Type: planned.Type, Offering: planned.Offering}).Labels,
			Capacity: planned.Type.Capacity, Allocatable: planned.Type.Allocatable,
		})
	}
	return &snapshot
}

func TestAPlanIsNotBoughtTwice(t *testing.T) {
	forEachWorld(t, func(w world, decided *plan.Plan, _ dice) error {
		if len(decided.Unschedulable) > 0 {
			return nil
		}
		// kube-scheduler binds at once what fits the nodes that are ready.
		for _, assignment := range decided.Existing {
			for _, pod := range w.podsOf(assignment.Pods) {
				pod.Spec.NodeName = assignment.Node.Name
			}
		}
		if again := plan.Provision(withLaunching(*w.snapshot(t), decided), plan.Options{}); len(again.NewNodes) > 0 {
			return fmt.Errorf("while its nodes launch, the next pass says:\n%s", transcript(again))
		}
		return nil
	})
}

func TestALimitedPoolOverflowsIntoItsUnlimitedTwin(t *testing.T) {
	forEachWorld(t, func(w world, _ *plan.Plan, d dice) error {
		// Where the first pod of an affinity goes decides the others' fate, limits or none.
		w.Pods = slices.DeleteFunc(w.Pods, func(pod *corev1.Pod) bool {
			return pod.Spec.Affinity.PodAffinity != nil || pod.Spec.Affinity.PodAntiAffinity != nil
		})
		open := w.NodePools[0]
		open.Spec.Weight, open.Spec.Limits, w.NodePools = nil, nil, w.NodePools[:1]
		if alone := plan.Provision(w.snapshot(t), plan.Options{}); len(alone.Unschedulable) > 0 {
			return nil
		}
		limited := open.DeepCopy()
		limited.Name, limited.Spec.Weight = "limited", new(int32(50))
		limited.Spec.Limits = pick(d, model.Resources{"cpu": 6000}, model.Resources{"nodes": 2}).List()
		w.NodePools = append(w.NodePools, limited)
		if both := plan.Provision(w.snapshot(t), plan.Options{}); len(both.Unschedulable) > 0 {
			return fmt.Errorf("with a limited twin:\n%s", transcript(both))
		}
		return nil
	})
}
