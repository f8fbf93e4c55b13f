package lifecycle

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// FreshNodeShield is how long a node that has seen no pod is kept after its
// initialization. It is twice kube-scheduler's longest back-off.
const FreshNodeShield = 20 * time.Second

// IsEmpty reports whether none of a node's pods is a reason to keep it.
func IsEmpty(pods []corev1.Pod) bool {
	for i := range pods {
		if podMovable(&pods[i]) && model.DisruptionCost(&pods[i]) > 0 {
			return false
		}
	}
	return true
}

// ConsolidatableAt returns when a claim's node will have been left alone for
// its pool's consolidateAfter. ok is false if no such time is coming.
func ConsolidatableAt(pool *karpv1.NodePool, claim *karpv1.NodeClaim, lastPodEvent time.Time) (at time.Time, ok bool) {
	if pool == nil || pool.Spec.Replicas != nil || !ClaimConditions(claim).IsTrue(karpv1.ConditionInitialized) {
		return time.Time{}, false
	}
	quiet, ok := pool.Spec.Disruption.ConsolidateAfter.Value()
	if !ok {
		return time.Time{}, false
	}
	since := initializedAt(claim)
	if lastPodEvent.After(since) {
		since = lastPodEvent
	}
	return since.Add(quiet), true
}

// RemovableAt is ConsolidatableAt, put off while a new node may still be waiting for its pods.
func RemovableAt(pool *karpv1.NodePool, claim *karpv1.NodeClaim, lastPodEvent time.Time) (at time.Time, ok bool) {
	if at, ok = ConsolidatableAt(pool, claim, lastPodEvent); !ok {
		return at, false
	}
	initialized := initializedAt(claim)
	if shield := initialized.Add(FreshNodeShield); lastPodEvent.Before(initialized) && shield.After(at) {
		return shield, true
	}
	return at, true
}

func initializedAt(claim *karpv1.NodeClaim) time.Time {
	return ClaimConditions(claim).Get(karpv1.ConditionInitialized).LastTransitionTime.Time
}
