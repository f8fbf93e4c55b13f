package lifecycle

import (
	"hash/fnv"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// Reasons on a claim's Drifted condition, besides a provider's own.
const (
	ReasonNodePoolDrifted      = "NodePoolDrifted"
	ReasonRequirementsDrifted  = "RequirementsDrifted"
	ReasonInstanceTypeNotFound = "InstanceTypeNotFound"
	ReasonDaemonSetStarved     = "DaemonSetStarved"
)

// AnnotationStarved on a claim names, as namespace/name, a DaemonSet's pod that its node has no room for.
const AnnotationStarved = "tenon.sh/starved"

// youth is how long a claim is spared the checks that a stale catalog, or a repeat of one mishap, could fail.
const youth = time.Hour

// PoolDrift says how a launched claim differs from what its pool asks for, or returns "".
func PoolDrift(pool *karpv1.NodePool, claim *karpv1.NodeClaim) string {
	own, wanted := claim.Annotations[karpv1.AnnotationNodePoolHash], pool.Annotations[karpv1.AnnotationNodePoolHash]
	version := claim.Annotations[karpv1.AnnotationNodePoolHashVersion]
	// A claim may be made from an edit before the pool is stamped with it.
	if own != "" && wanted != "" && version != "" && version == pool.Annotations[karpv1.AnnotationNodePoolHashVersion] && own != wanted && own != pool.Hash() {
		return ReasonNodePoolDrifted
	}
	labels := map[string]string{}
	for key, value := range claim.Labels {
		labels[model.CanonicalLabel(key)] = value
	}
	if !model.RequirementsOf(pool.Spec.Template.Spec.Requirements).Match(model.LookupIn(labels)) {
		return ReasonRequirementsDrifted
	}
	return ""
}

// TypeMayBeGone reports whether a claim is old enough for TypeIsGone to be asked.
func TypeMayBeGone(claim *karpv1.NodeClaim, now time.Time) bool {
	return now.Sub(claim.CreationTimestamp.Time) > youth
}

// TypeIsGone reports whether no offering, available or not, matches the claim. A reservation that has ended runs on as on-demand.
func TypeIsGone(claim *karpv1.NodeClaim, types []*model.InstanceType) bool {
	capacityType := claim.Labels[karpv1.LabelCapacityType]
	return len(types) > 0 && !slices.ContainsFunc(types, func(t *model.InstanceType) bool {
		return t.Name == claim.Labels[corev1.LabelInstanceTypeStable] && slices.ContainsFunc(t.Offerings, func(o model.Offering) bool {
			return o.Zone == claim.Labels[corev1.LabelTopologyZone] && (o.CapacityType == capacityType || capacityType == karpv1.CapacityTypeReserved)
		})
	})
}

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

// DueAt is when a claim's node is to be replaced: since it drifted, or somewhat ahead of its expiry.
func DueAt(claim *karpv1.NodeClaim) (at time.Time, ok bool) {
	if drifted := ClaimConditions(claim).Get(karpv1.ConditionDrifted); ClaimConditions(claim).IsTrue(karpv1.ConditionDrifted) {
		return drifted.LastTransitionTime.Time, true
	}
	lifetime, expires := claim.Spec.ExpireAfter.Value()
	if !expires || lifetime < time.Hour {
		return time.Time{}, false
	}
	// Each claim has its own lead, so that nodes that were launched together do not leave together.
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(claim.UID)) // A hash takes any input.
	least := min(max(lifetime/20, disruptionTimeout), 24*time.Hour)
	lead := least + time.Duration(float64(least)*float64(hash.Sum32())/math.MaxUint32)
	return claim.CreationTimestamp.Add(lifetime - lead), true
}
