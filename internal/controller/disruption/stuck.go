package disruption

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// chooseStuck writes a record on a claim whose node has been given up, if the node may go now.
func (r *Reconciler) chooseStuck(ctx context.Context, view *view, cached *karpv1.NodeClaim, ask *inquiry) (chosen bool, err error) {
	node := view.nodeOf(cached)
	if !lifecycle.IsStuck(cached) || node == nil || lifecycle.BeingDeleted(cached, node) || lifecycle.HasDisruptionRecord(cached) {
		return false, nil
	}
	pods, _, err := r.observePods(ctx, cached)
	reason := lifecycle.StuckRemoval(cached, pods)
	if err != nil || reason == "" {
		return false, err
	}
	objection, err := r.stuckObjection(cached, node, pods, reason, ask)
	if err == nil && objection == "" && reason == lifecycle.DisruptionReasonStuck {
		objection, err = r.budgetObjection(ctx, view, cached)
	}
	if err != nil {
		return false, err
	}
	if objection != "" {
		r.tell(cached, node, event.Event{Reason: "DisruptionBlocked", Quiet: budgetQuiet, Message: "The node is stuck but stays, because " + objection})
		return false, nil
	}
	// The write fails if the cached claim is out of date, and the pods are read afresh before the taint.
	err = r.writeRecord(ctx, cached.DeepCopy(), lifecycle.NewDisruptionRecord(reason, r.Clock.Now()))
	return err == nil, err
}

// budgetObjection spends the budgets for Drifted: like a drifted node, a stuck one is not what its pool asks for.
func (r *Reconciler) budgetObjection(ctx context.Context, view *view, claim *karpv1.NodeClaim) (string, error) {
	pool, err := index.PoolOf(ctx, r.Client, claim)
	if pool == nil {
		return "it runs pods and has no NodePool whose budgets could let it go", err
	}
	if backoff := model.BackoffOf(pool); backoff.Pauses(r.Clock.Now()) {
		return "its pods might have nowhere to go: NodePool " + pool.Name + " " + backoff.String(), nil
	}
	allows := func(pool *karpv1.NodePool, claims []*karpv1.NodeClaim) bool {
		allowance, err := lifecycle.PoolAllowance(pool, karpv1.DisruptionReasonDrifted, view.census(claims), r.Clock.Now())
		return err == nil && allowance.Left > 0
	}
	if allows(pool, view.claimsByPool[pool.Name]) {
		// The cache may lack our latest records.
		if live, claims, err := r.livePool(ctx, pool.Name); err != nil || allows(live, claims) {
			return "", err
		}
	}
	return "it runs pods and the budgets of NodePool " + pool.Name + " let no node go for the reason Drifted", nil
}

// recheckStuck is stuckObjection on pods fresh from the API server.
func (r *Reconciler) recheckStuck(ctx context.Context, claim *karpv1.NodeClaim, node *corev1.Node, reason karpv1.DisruptionReason, ask *inquiry) (string, error) {
	pods, err := index.PodsOn(ctx, r.Reader, node.Name)
	if err != nil {
		return "", err
	}
	return r.stuckObjection(claim, node, pods, reason, ask)
}

// stuckObjection says why a node must not be removed for that reason, or returns "" if it may be.
func (r *Reconciler) stuckObjection(claim *karpv1.NodeClaim, node *corev1.Node, pods []corev1.Pod, reason karpv1.DisruptionReason, ask *inquiry) (string, error) {
	occupied := lifecycle.RunsWorkload(pods)
	switch {
	case !lifecycle.IsStuck(claim):
		return "the node is no longer stuck", nil
	case occupied && reason == lifecycle.DisruptionReasonStuckEmpty:
		return "the node is no longer empty", nil
	case occupied && ask.holds.used != "":
		return ask.holds.used, nil
	case ask.holds.Mode == lifecycle.ModeOff:
		return ask.holds.empty, nil
	case lifecycle.KeptByHand(claim, node):
		return "the node is annotated " + karpv1.AnnotationDoNotDisrupt, nil
	case occupied:
		if blocker, err := r.blocker(node, pods, ask.pdbs); err != nil || blocker != "" {
			return blocker, err
		}
	}
	needed, err := ask.needed()
	if needed.Has(claim.Name) {
		return "a pending pod is waiting for the node", err
	}
	return "", err
}
