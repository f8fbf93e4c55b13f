package ingest

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tenon.sh/tenon/internal/model"
)

// Displaced returns the pods of draining nodes that will need room elsewhere.
// A pod that can never be evicted needs none, unless the cloud ends its node: one bought for it would stand idle.
func Displaced(nodes []*model.Node, budgets []*policyv1.PodDisruptionBudget) []*model.Pod {
	var pods []*model.Pod
	for _, node := range nodes {
		if !node.Draining {
			continue
		}
		for _, pod := range node.Pods {
			if node.Interrupted && pod.Workload || pod.Movable && !pinnedBy(budgets, pod.Shape) {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// pinnedBy reports whether the PDBs would never let a pod be evicted.
func pinnedBy(budgets []*policyv1.PodDisruptionBudget, shape *model.Shape) bool {
	covering := 0
	for _, budget := range budgets {
		spec := &budget.Spec
		if budget.Namespace != shape.Namespace || spec.Selector == nil || !labelSelector(spec.Selector).Match(model.LookupIn(shape.Labels)) {
			continue
		}
		// The Eviction API refuses any pod that two budgets cover.
		covering++
		if covering > 1 || spelled(spec.MaxUnavailable, "0") || spelled(spec.MaxUnavailable, "0%") || spelled(spec.MinAvailable, "100%") {
			return true
		}
	}
	return false
}

func spelled(value *intstr.IntOrString, text string) bool {
	return value != nil && value.String() == text
}

// Moving returns the pods of the nodes whose move may yet be rolled back.
func Moving(nodes []*model.Node) []*model.Pod {
	var pods []*model.Pod
	for _, node := range nodes {
		if node.Move != "" && !node.Draining {
			pods = append(pods, node.Workloads()...)
		}
	}
	return pods
}
