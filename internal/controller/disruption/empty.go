package disruption

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

// chooseEmpty writes a record on as many of a pool's empty nodes as its budgets
// allow, and returns their claims. wake is when the next empty node comes due.
func (r *Reconciler) chooseEmpty(ctx context.Context, view *view, pool *karpv1.NodePool, ask *inquiry) (chosen []*karpv1.NodeClaim, wake time.Time, err error) {
	candidates, wake, err := r.emptyCandidates(ctx, view, pool)
	view.empty += len(candidates)
	if err != nil || len(candidates) == 0 {
		return nil, wake, err
	}
	if view.holds.empty != "" {
		r.Recorder.Publish(pool, event.Event{Reason: "DisruptionBlocked", Quiet: budgetQuiet, Message: "Empty nodes stay, because " + view.holds.empty})
		return nil, wake, nil
	}
	if census := view.census(view.claimsByPool[pool.Name]); r.budgetLeft(pool, karpv1.DisruptionReasonEmpty, census) == 0 {
		blocked := event.Event{Reason: "DisruptionBlocked", Quiet: budgetQuiet, Message: "The node is empty but stays, because " + lifecycle.SpentBudget(pool, karpv1.DisruptionReasonEmpty, census, r.Clock.Now())}
		for _, claim := range view.claimsByPool[pool.Name] {
			if candidates.Has(claim.Name) {
				r.tell(claim, view.nodeOf(claim), blocked)
			}
		}
		return nil, wake, nil
	}
	needed, err := ask.needed()
	candidates = candidates.Difference(needed)
	if err != nil || len(candidates) == 0 {
		return nil, wake, err
	}

	// The cache may lack our latest records and deletions, so the budget is spent from the API server's figures.
	pool, claims, err := r.livePool(ctx, pool.Name)
	if err != nil {
		return nil, wake, err
	}
	left := r.budgetLeft(pool, karpv1.DisruptionReasonEmpty, view.census(claims))
	for _, claim := range claims {
		node := view.nodeOf(claim)
		if len(chosen) == left || !candidates.Has(claim.Name) || node == nil || lifecycle.BeingDeleted(claim, node) || lifecycle.HasDisruptionRecord(claim) {
			continue
		}
		objection, err := r.objection(ctx, claim, node, ask)
		if err != nil {
			return chosen, wake, err
		}
		if objection != "" {
			r.Log.Debug("keeping a node that looked empty", "nodeclaim", claim.Name, "because", objection)
			continue
		}
		// A failed write may have landed all the same, so nothing more is spent after one.
		if err := r.writeRecord(ctx, claim, lifecycle.NewDisruptionRecord(karpv1.DisruptionReasonEmpty, r.Clock.Now())); err != nil {
			return chosen, wake, err
		}
		chosen = append(chosen, claim)
	}
	return chosen, wake, nil
}

// emptyCandidates names the claims whose nodes could go, as far as the cache can tell.
func (r *Reconciler) emptyCandidates(ctx context.Context, view *view, pool *karpv1.NodePool) (names sets.Set[string], wake time.Time, err error) {
	names = sets.New[string]()
	pdbs := lazyPDBs(ctx, r.Client)
	for _, claim := range view.claimsByPool[pool.Name] {
		node := view.nodeOf(claim)
		if node == nil || claim.Status.NodeName == "" || r.activities.occupied(claim.Name) || lifecycle.IsStuck(claim) || lifecycle.WantsReservation(claim) ||
			lifecycle.BeingDeleted(claim, node) || lifecycle.HasDisruptionRecord(claim) || taint.IsLeaving(node.Spec.Taints) {
			continue
		}
		pods, activity, err := r.observePods(ctx, claim)
		if err != nil {
			return nil, wake, err
		}
		at, ok := lifecycle.RemovableAt(pool, claim, activity.LastEvent)
		if !ok || activity.Occupied {
			continue
		}
		if r.Clock.Now().Before(at) {
			wake = lifecycle.Earliest(wake, at)
			continue
		}
		blocker, err := r.blocker(node, pods, pdbs)
		if err != nil {
			return nil, wake, err
		}
		if blocker != "" {
			r.tell(claim, node, event.Event{Reason: "DisruptionBlocked", Message: "The node is empty but stays, because " + blocker})
			continue
		}
		names.Insert(claim.Name)
	}
	return names, wake, nil
}
