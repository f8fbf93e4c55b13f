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

// SparedStarvation holds for a node that Karpenter launched, in a pool that leaves running pods alone.
// Karpenter often leaves a DaemonSet's pod without room, and the switch to Tenon must not by itself replace nodes.
// It also holds in a static pool, where the successor would be no larger.
func SparedStarvation(pool *karpv1.NodePool, claim *karpv1.NodeClaim) bool {
	_, settles := pool.Spec.Disruption.ConsolidateAfter.Value()
	return pool.Spec.Replicas != nil || claim.Annotations[model.AnnotationHourlyPrice] == "" && (!settles || pool.Spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty)
}
