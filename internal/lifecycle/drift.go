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

// youth is how long a claim is spared the checks that a stale catalog, or a repeat of one mishap, could fail.
const youth = time.Hour

// PoolDrift says how a launched claim differs from what its pool asks for, or returns "".
func PoolDrift(pool *karpv1.NodePool, claim *karpv1.NodeClaim) string {
	own, wanted := claim.Annotations[karpv1.AnnotationNodePoolHash], pool.Annotations[karpv1.AnnotationNodePoolHash]
	version := claim.Annotations[karpv1.AnnotationNodePoolHashVersion]
	stampedAlike := own != "" && wanted != "" && version != "" && version == pool.Annotations[karpv1.AnnotationNodePoolHashVersion]
	// A claim may be made from an edit before the pool is stamped with it.
	if stampedAlike && own != wanted && own != pool.Hash() {
		return ReasonNodePoolDrifted
	}
	labels := model.CanonicalLabels(claim.Labels)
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

// DueAt is when a claim's node is to be replaced: since it drifted, or somewhat ahead of its expiry.
func DueAt(claim *karpv1.NodeClaim) (at time.Time, ok bool) {
	if conditions := ClaimConditions(claim); conditions.IsTrue(karpv1.ConditionDrifted) {
		return conditions.Get(karpv1.ConditionDrifted).LastTransitionTime.Time, true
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
