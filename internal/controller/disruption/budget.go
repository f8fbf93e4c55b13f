package disruption

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// budgetQuiet is long because one budget may keep a great many nodes for hours.
const budgetQuiet = 15 * time.Minute

func (r *Reconciler) budgetLeft(pool *karpv1.NodePool, reason karpv1.DisruptionReason, census lifecycle.PoolCensus) int {
	allowance, err := lifecycle.PoolAllowance(pool, reason, census, r.Clock.Now())
	switch {
	case err != nil:
		r.Recorder.Publish(pool, event.Event{Warning: true, Reason: "DisruptionBlocked", Message: "No node may be removed: " + err.Error()})
	case allowance.Limit == 0:
		r.Recorder.Publish(pool, event.Event{Reason: "DisruptionBlocked", Quiet: time.Minute, Message: "A budget allows no disruption for the reason " + string(reason)})
	}
	return allowance.Left
}

// spentBudget names the first budget that lets no more nodes go. It gives
// no count of nodes, which would make a new event of every change.
func spentBudget(pool *karpv1.NodePool, reason karpv1.DisruptionReason, census lifecycle.PoolCensus, now time.Time) string {
	now, err := lifecycle.PoolTime(pool, now)
	if err != nil {
		return "the time zone of NodePool " + pool.Name + " cannot be read"
	}
	for i, budget := range pool.Spec.Disruption.Budgets {
		name := fmt.Sprintf("budgets[%d] (nodes: %s) of NodePool %s", i, budget.Nodes, pool.Name)
		switch allowance, err := lifecycle.AllowedDisruptions([]karpv1.Budget{budget}, reason, census, now); {
		case err != nil:
			return name + " cannot be read"
		case allowance.Limit == 0:
			return name + " lets no node go"
		case allowance.Left == 0:
			return name + " is used up by nodes that are leaving or not Ready"
		}
	}
	return "the budgets of NodePool " + pool.Name + " let no node go"
}

// livePool reads a pool and its claims, oldest first, from the API server.
func (r *Reconciler) livePool(ctx context.Context, name string) (*karpv1.NodePool, []*karpv1.NodeClaim, error) {
	pool := &karpv1.NodePool{}
	if err := r.Reader.Get(ctx, client.ObjectKey{Name: name}, pool); err != nil {
		return nil, nil, fmt.Errorf("reading NodePool %s: %w", name, err)
	}
	var list karpv1.NodeClaimList
	if err := r.Reader.List(ctx, &list, client.MatchingLabels{karpv1.LabelNodePool: name}); err != nil {
		return nil, nil, fmt.Errorf("listing the claims of NodePool %s: %w", name, err)
	}
	claims := byName(list.Items)
	slices.SortStableFunc(claims, func(a, b *karpv1.NodeClaim) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return pool, claims, nil
}
