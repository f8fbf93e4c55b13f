package plan_test

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// checkRefusals looks by brute force for a place for each refused pod beside the rest of the plan: on every node
// that exists, is planned or could still be launched, and at every point in every order of binding.
func (w world) checkRefusals(decided *plan.Plan) error {
	s, placed := w.sequencer(), w.bindings(decided, asPlanned)
	for _, refusal := range decided.Unschedulable {
		pod, nodes := w.pod(refusal.Pod.Name), slices.Clone(w.Nodes)
		for _, b := range placed {
			if !slices.Contains(nodes, b.node) && b.node.Labels[karpv1.LabelNodePool] != "" && !w.wantsVariety(b.node) {
				nodes = append(nodes, b.node)
			}
		}
		for _, candidate := range s.candidates {
			if w.mayAdd(decided, candidate) && s.leavesVariety(candidate, pod) {
				nodes = append(nodes, candidate.node)
			}
		}
		tried := sets.New[string]()
		for _, node := range nodes {
			pods := []*corev1.Pod{pod}
			for _, b := range placed {
				if b.node == node {
					pods = append(pods, b.pod)
				}
			}
			standing := fmt.Sprint(node.Labels, node.Spec.Taints)
			if tried.Has(standing) || w.holds(node, pods) != nil {
				continue
			}
			tried.Insert(standing)
			if order, found := s.order(append(slices.Clip(placed), binding{pod, node})); found {
				position := slices.IndexFunc(order, func(b binding) bool { return b.pod == pod })
				return fmt.Errorf("%s could be bound as number %d of %d, on %v", pod.Name, position+1, len(order), node.Labels)
			}
		}
	}
	return nil
}

// mayAdd applies availability, reservations and limits.
func (w world) mayAdd(decided *plan.Plan, candidate launchable) bool {
	used := model.Resources{"nodes": 1, "cpu": candidate.Type.Capacity["cpu"]}
	for _, planned := range decided.NewNodes {
		if planned.Offering == candidate.Offering && planned.Offering.Reservation != nil {
			return false
		}
		if planned.Pool.Name == candidate.pool.Name {
			used.Add(model.Resources{"nodes": 1, "cpu": charged(planned)})
		}
	}
	for name, limit := range model.ResourcesOf(candidate.pool.Spec.Limits) {
		if used[name] > limit {
			return false
		}
	}
	return !candidate.Offering.Unavailable
}

// charged is the planned type's CPUs, unless minValues makes the claim list a larger type.
func charged(planned plan.NewNode) int64 {
	if minValuesOf(planned.Pool.Requirements) > 0 {
		return planned.Ceiling["cpu"]
	}
	return planned.Type.Capacity["cpu"]
}

func minValuesOf(requirements model.Requirements) int {
	least := 0
	for _, r := range requirements {
		least = max(least, r.MinValues)
	}
	return least
}

func (w world) wantsVariety(node *corev1.Node) bool {
	return slices.ContainsFunc(w.NodePools, func(pool *karpv1.NodePool) bool {
		return pool.Name == node.Labels[karpv1.LabelNodePool] && minValuesOf(model.RequirementsOf(pool.Spec.Template.Spec.Requirements)) > 0
	})
}

// leavesVariety reports whether enough sizes of node, none larger than the candidate, could stand in for it.
func (s *sequencer) leavesVariety(candidate launchable, pod *corev1.Pod) bool {
	if candidate.Offering.Reservation != nil || !s.wantsVariety(candidate.node) {
		return true
	}
	sizes := sets.New[string]()
	for _, other := range s.candidates {
		alike := !slices.ContainsFunc([]string{karpv1.LabelNodePool, zoneKey, karpv1.LabelCapacityType, "team"}, func(key string) bool {
			return other.node.Labels[key] != candidate.node.Labels[key]
		})
		if alike && !other.Offering.Unavailable && other.Type.Capacity["cpu"] <= candidate.Type.Capacity["cpu"] && s.holds(other.node, []*corev1.Pod{pod}) == nil {
			sizes.Insert(other.node.Labels[coresKey])
		}
	}
	return len(sizes) >= 2
}
