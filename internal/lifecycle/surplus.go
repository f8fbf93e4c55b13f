package lifecycle

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// Replica is one node of a static pool. Its Claim may be nil where only the Node is known.
type Replica struct {
	Name  string
	Claim *karpv1.NodeClaim
	Pods  []corev1.Pod
}

// IsReplica reports whether a claim counts towards its pool's replicas. One that is being replaced has its successor to count for it.
func IsReplica(claim *karpv1.NodeClaim, node *corev1.Node) bool {
	return !BeingDeleted(claim, node) && !HasDisruptionRecord(claim)
}

// Surplus returns the replicas beyond the number wanted: those whose loss disturbs the least.
func Surplus(replicas []Replica, wanted int, now time.Time) []Replica {
	type ranked struct {
		Replica
		tier int
		cost float64
	}
	all := make([]ranked, len(replicas))
	rolledBack := slices.ContainsFunc(replicas, func(r Replica) bool { return r.Claim != nil && now.Before(MoveBackoffOf(r.Claim).Until) })
	for i, r := range replicas {
		all[i] = ranked{r, r.tier(rolledBack, now), r.cost(now)}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(a.tier-b.tier, cmp.Compare(a.cost, b.cost), cmp.Compare(a.Name, b.Name))
	})
	surplus := make([]Replica, max(len(replicas)-wanted, 0))
	for i := range surplus {
		surplus[i] = all[i].Replica
	}
	return surplus
}

// tier ranks a replica: the lowest goes first.
func (r Replica) tier(rolledBack bool, now time.Time) int {
	const unlaunched, starting, empty, used, protected = 0, 1, 2, 3, 4
	switch {
	case r.Claim != nil && r.Claim.Status.ProviderID == "":
		return unlaunched
	case slices.ContainsFunc(r.Pods, func(pod corev1.Pod) bool { return ProtectionOf(&pod, now).Active }):
		return protected
	// The node that a move bought in vain goes, and not some other in its place.
	case rolledBack && r.isRecentReplacement(now):
		return starting
	case RunsWorkload(r.Pods):
		return used
	case r.Claim != nil && !ClaimConditions(r.Claim).IsTrue(karpv1.ConditionInitialized):
		return starting
	default:
		return empty
	}
}

func (r Replica) isRecentReplacement(now time.Time) bool {
	return r.Claim != nil && r.Claim.Annotations[AnnotationReplaces] != "" &&
		now.Sub(r.Claim.CreationTimestamp.Time) < disruptionTimeout+time.Minute
}

// cost falls with the node's age: the pods of one that is about to expire must move anyway.
func (r Replica) cost(now time.Time) (cost float64) {
	for i := range r.Pods {
		if podMovable(&r.Pods[i]) {
			cost += model.DisruptionCost(&r.Pods[i])
		}
	}
	if r.Claim == nil {
		return cost
	}
	if lifetime, expires := r.Claim.Spec.ExpireAfter.Value(); expires && lifetime > 0 {
		cost *= min(max(1-now.Sub(r.Claim.CreationTimestamp.Time).Seconds()/lifetime.Seconds(), 0), 1)
	}
	return cost
}
