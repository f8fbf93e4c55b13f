package disruption

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

const underutilized, drifted = karpv1.DisruptionReasonUnderutilized, karpv1.DisruptionReasonDrifted

// candidates are the claims that may be in a move, or must be kept out of one, as far as the cache can tell.
type candidates struct {
	// due has the empty ones first, then those that have been due longest.
	due, optional []*karpv1.NodeClaim
	// unsettled have seen a pod come or go lately. outdated are due, whether or not they may go.
	unsettled, outdated []*karpv1.NodeClaim
	// next is when the first of the unsettled ones becomes optional.
	next time.Time
	// These are by claim name.
	ties     map[string][]string
	occupied map[string]bool
	needed   func() (sets.Set[string], error)
}

func (r *Reconciler) findCandidates(ctx context.Context, view *view, ask *inquiry) (candidates, error) {
	found, pdbs := candidates{ties: map[string][]string{}, occupied: map[string]bool{}, needed: ask.needed}, lazyPDBs(ctx, r.Client)
	for _, pool := range view.pools {
		// Nodes that may not be replaced as drifted are as good as any others.
		barred := sync.OnceValue(func() bool { return r.driftBarred(view, pool) })
		for _, claim := range view.claimsByPool[pool.Name] {
			dueAt, due := lifecycle.DueAt(claim)
			if due = due && !r.Clock.Now().Before(dueAt) && !barred(); due {
				found.outdated = append(found.outdated, claim)
			}
			if m := (lifecycle.Member{Claim: claim, Node: view.nodeOf(claim)}); standing(claim, m.Node) && (pool.Spec.Replicas == nil || r.Policy.StaticPools) {
				if err := r.consider(ctx, &found, pool, m, due, pdbs); err != nil {
					return found, err
				}
			}
		}
	}
	slices.SortStableFunc(found.due, func(a, b *karpv1.NodeClaim) int {
		x, _ := lifecycle.DueAt(a)
		y, _ := lifecycle.DueAt(b)
		switch {
		case found.occupied[a.Name] == found.occupied[b.Name]:
			return x.Compare(y)
		case found.occupied[a.Name]:
			return 1
		default:
			return -1
		}
	})
	return found, nil
}

func (r *Reconciler) driftBarred(view *view, pool *karpv1.NodePool) bool {
	why := "the budgets allow none just now"
	if lifecycle.DriftHalted(pool) {
		why = "drift is halted: the pool's new nodes keep failing"
	} else if allowance, err := lifecycle.PoolAllowance(pool, drifted, view.census(view.claimsByPool[pool.Name]), r.Clock.Now()); err != nil || allowance.Limit > 0 {
		return false
	}
	r.Recorder.Publish(pool, event.Event{Reason: "DisruptionBlocked", Quiet: budgetQuiet, Message: "No node goes as Drifted, because " + why})
	return true
}

// consider files one standing node among the candidates.
func (r *Reconciler) consider(ctx context.Context, found *candidates, pool *karpv1.NodePool, m lifecycle.Member, due bool, pdbs pdbSource) error {
	claim := m.Claim
	pods, activity, err := r.observePods(ctx, claim)
	if err != nil {
		return err
	}
	if !activity.Occupied && r.Policy.Buffers { // A node that holds only a buffer is not empty, and may be too large.
		needed, err := found.needed()
		if err != nil {
			return err
		}
		activity.Occupied = needed.Has(claim.Name)
	}
	settlesAt, settles := lifecycle.RemovableAt(pool, claim, activity.LastEvent)
	repacked := settles && activity.Occupied && pool.Spec.Disruption.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty
	if settles && r.Clock.Now().Before(settlesAt) {
		found.unsettled = append(found.unsettled, claim)
		if repacked {
			found.next = lifecycle.Earliest(found.next, settlesAt)
		}
		repacked = false
	}
	reason, list := underutilized, &found.optional
	if due {
		reason, list = drifted, &found.due
	} else if !repacked {
		return nil
	}
	why, err := r.keeps(ctx, pool, m, pods, reason, pdbs)
	if err != nil {
		return err
	}
	if why != "" {
		r.tell(claim, m.Node, event.Event{Reason: "DisruptionBlocked", Quiet: budgetQuiet, Message: "The node stays, because " + why})
		return nil
	}
	*list, found.occupied[claim.Name] = append(*list, claim), activity.Occupied
	all, err := pdbs()
	for _, pdb := range lifecycle.UnpacedPDBs(pods, all) {
		found.ties[claim.Name] = append(found.ties[claim.Name], pdb.Namespace+"/"+pdb.Name)
	}
	return err
}

// standing reports whether a claim's node is initialized and not on its way out.
func standing(claim *karpv1.NodeClaim, node *corev1.Node) bool {
	return node != nil && claim.Status.NodeName != "" && lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionInitialized) && !lifecycle.IsStuck(claim) &&
		!lifecycle.BeingDeleted(claim, node) && !lifecycle.HasDisruptionRecord(claim) && !taint.IsLeaving(node.Spec.Taints)
}
