package lifecycle

import (
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// AnnotationStarved on a claim names, as namespace/name, a DaemonSet's pod that its node has no room for.
const AnnotationStarved = "tenon.sh/starved"

// StarvationCounts is false for a young node that itself replaced a starved one, so that a lasting cause does not churn nodes.
func StarvationCounts(claim *karpv1.NodeClaim, now time.Time) bool {
	return claim.Annotations[AnnotationReplaces] != ReasonDaemonSetStarved || now.Sub(claim.CreationTimestamp.Time) > youth
}

// WhyStarvedNodeStays says why a node is not replaced although it has no room for a DaemonSet's pod, or returns "".
// pool is nil if the claim has none.
func WhyStarvedNodeStays(pool *karpv1.NodePool, claim *karpv1.NodeClaim) string {
	if pool == nil {
		return "it has no pool"
	}
	if pool.Spec.Replicas != nil {
		return "its static pool would launch no larger one"
	}
	// Karpenter often leaves a DaemonSet's pod without room, and the switch to Tenon must not by itself replace nodes.
	inherited := claim.Annotations[model.AnnotationHourlyPrice] == ""
	_, settles := pool.Spec.Disruption.ConsolidateAfter.Value()
	if inherited && (!settles || pool.Spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty) {
		return "Tenon did not launch it and its pool moves no pods to save money"
	}
	return ""
}
