package simulation

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// needs are pods that want a node, by name.
type needs map[string]*corev1.Pod

// note adds the pods that are unbound, or on a node that is leaving.
func (n needs) note(view store) {
	for _, pod := range all[*corev1.Pod](view) {
		if !isDaemon(pod) && (pod.Spec.NodeName == "" || leaving(view, pod.Spec.NodeName)) {
			n[pod.Name] = pod
		}
	}
}

func leaving(view store, name string) bool {
	node, claim := nodeWith(view, name), claimWith(view, name)
	return node == nil || claim == nil || node.DeletionTimestamp != nil || claim.DeletionTimestamp != nil ||
		hasTaint(node.Spec.Taints, karpv1.TaintKeyDisrupted)
}

// noteOrder records what Tenon could see waiting when it first asked for a claim.
func (j *judge) noteOrder(claim *karpv1.NodeClaim, waiting needs) {
	if claim.Annotations[lifecycle.AnnotationReplaces] != "" {
		j.noteReplacement(claim)
	} else if j.orders[claim.Name] == nil {
		j.orders[claim.Name] = maps.Clone(waiting)
	}
}

// hasShownItsWorth reports whether a pod that a node does not take by now may rightly get another.
func (j *judge) hasShownItsWorth(node *corev1.Node) bool {
	m := j.cloud.with(node.Name)
	return m == nil || node.Spec.Unschedulable || node.DeletionTimestamp != nil ||
		j.cloud.undersized && node.Labels[karpv1.LabelRegistered] == "true" ||
		!m.warming && node.Labels[karpv1.LabelInitialized] == "true"
}

func (j *judge) closeOrder(providerID string) {
	if m := j.cloud.with(providerID); m != nil {
		delete(j.orders, m.claim.Name)
	} else if claim := claimWith(j.api.store, providerID); claim != nil {
		delete(j.orders, claim.Name)
	}
}

// checkNeed holds the claims whose nodes are still on their way to the pods that
// they were bought for: together they may not be for more pods than were waiting.
func (j *judge) checkNeed(created *karpv1.NodeClaim) {
	var names []string
	bought, waiting := 0, needs{}
	for _, claim := range all[*karpv1.NodeClaim](j.api.store) {
		overdue := j.clock.Since(claim.CreationTimestamp.Time) >= j.patienceWith(claim)
		if j.orders[claim.Name] == nil || claim.DeletionTimestamp != nil || overdue || j.mayProveTooSmall(claim) {
			continue
		}
		names = append(names, claim.Name)
		maps.Copy(waiting, j.orders[claim.Name])
		for pair := range strings.SplitSeq(claim.Annotations[model.AnnotationPlannedPods], ",") {
			_, text, _ := strings.Cut(pair, "=")
			count, _ := strconv.Atoi(text)
			bought += max(count, 1)
		}
	}
	wanted := 0
	for _, pod := range waiting {
		wanted++
		// As its peers come and go, a spread pod's need can move from zone to zone.
		if len(pod.Spec.TopologySpreadConstraints) > 0 {
			wanted += len(j.scenario.zones) - 1
		}
	}
	if bought > wanted {
		j.fail(OneNodePerNeed, "with %s, the claims %v are for %d pods, but only %v waited", created.Name, names, bought, slices.Sorted(maps.Keys(waiting)))
	}
}

func (j *judge) mayProveTooSmall(claim *karpv1.NodeClaim) bool {
	requests := model.ResourcesOf(claim.Spec.Resources.Requests)
	return slices.ContainsFunc(j.scenario.types, func(t *model.InstanceType) bool {
		return t.Allocatable.Covers(requests) && !model.ResourcesOf(j.cloud.trueAllocatable(t.Capacity, t.Allocatable)).Covers(requests)
	})
}

// patienceWith is how long a claim's pods must at least wait for it.
func (j *judge) patienceWith(claim *karpv1.NodeClaim) time.Duration {
	if node := nodeWith(j.api.store, claim.Status.ProviderID); node != nil && hasTaint(node.Spec.Taints, keyUndeclared) {
		return j.scenario.policy.Taints.Grace
	}
	return j.scenario.policy.Timeouts.Initialization
}
