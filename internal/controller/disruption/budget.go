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
