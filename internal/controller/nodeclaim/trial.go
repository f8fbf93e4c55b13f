package nodeclaim

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/optimistic"
)

const (
	// trialRecheck bounds the delay after changes that wake nothing: a pool's time-out, or a stuck node's pods.
	trialRecheck = 30 * time.Second
	// adviceQuiet keeps a pool that launches all day from repeating its advice.
	adviceQuiet = 24 * time.Hour
)

// judge decides whether a registered claim's node, which may be nil, is stuck,
// and returns how soon to look again. Package disruption removes one that is.
func (r *Reconciler) judge(ctx context.Context, claim *karpv1.NodeClaim, node *corev1.Node) (time.Duration, error) {
	pool, err := index.PoolOf(ctx, r.Client, claim)
	if err != nil {
		return 0, err
	}
	pods, err := index.PodsOn(ctx, r.Client, claim.Status.NodeName)
	if err != nil {
		return 0, err
	}
	limit, _ := r.Timeouts.InitializationLimit(pool) // Package nodepool tells of a bad value.
	now := r.Clock.Now()
	verdict := lifecycle.Trial{Claim: claim, Node: node, Occupied: lifecycle.RunsWorkload(pods), Taints: r.Taints, Limit: limit}.Judge(now)

	r.advise(claim, pool, verdict.Undeclared)
	if verdict.Failure != nil {
		r.noteFailure(ctx, claim, *verdict.Failure)
	} else if verdict.Proven {
		r.editBackoff(ctx, claim, func(pool *karpv1.NodePool) error { lifecycle.NoteSuccess(pool, claim); return nil })
	}
	if err := r.storeVerdict(ctx, claim, verdict); err != nil {
		return 0, err
	}
	if node == nil && lifecycle.IsStuck(claim) && verdict.Stuck.Reason == model.ReasonInitializationTimeout {
		return trialRecheck, r.deleteIfNodeless(ctx, claim, event.Event{Warning: true, Reason: verdict.Stuck.Reason, Message: verdict.Stuck.Message})
	}

	var wait time.Duration
	if !verdict.Wake.IsZero() {
		wait = verdict.Wake.Sub(now)
	}
	if verdict.Stuck != nil || !lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionInitialized) {
		wait = sooner(wait, trialRecheck)
	}
	return wait, nil
}

func (r *Reconciler) storeVerdict(ctx context.Context, claim *karpv1.NodeClaim, verdict lifecycle.Verdict) error {
	stored := claim.DeepCopy()
	if verdict.Stuck == nil {
		lifecycle.ClaimConditions(claim).Clear(model.ConditionStuck)
	} else {
		lifecycle.ClaimConditions(claim).Set(*verdict.Stuck, r.Clock.Now())
	}
	if err := r.storeStatus(ctx, stored, claim); err != nil {
		return err
	}
	if lifecycle.IsStuck(claim) && !lifecycle.IsStuck(stored) {
		r.Recorder.Publish(claim, event.Event{Warning: true, Reason: verdict.Stuck.Reason, Message: verdict.Stuck.Message})
		r.Log.Warn("giving up on a node", "nodeclaim", claim.Name, "node", claim.Status.NodeName, "reason", verdict.Stuck.Reason, "detail", verdict.Stuck.Message)
	}
	return nil
}

// deleteIfNodeless deletes a claim whose Node is gone, and so has nothing to drain.
func (r *Reconciler) deleteIfNodeless(ctx context.Context, claim *karpv1.NodeClaim, why event.Event) error {
	if claim.Status.NodeName != "" {
		if err := r.Reader.Get(ctx, client.ObjectKey{Name: claim.Status.NodeName}, &corev1.Node{}); !apierrors.IsNotFound(err) {
			return err
		}
	}
	return r.delete(ctx, claim, why)
}

// advise names neither the node nor the taint's value, so that a whole pool's nodes make one event.
func (r *Reconciler) advise(claim *karpv1.NodeClaim, pool *karpv1.NodePool, undeclared []corev1.Taint) {
	var owner client.Object = claim
	field := "spec.startupTaints"
	if pool != nil {
		owner, field = pool, "spec.template.spec.startupTaints"
	}
	for _, t := range undeclared {
		r.Recorder.Publish(owner, event.Event{Warning: true, Reason: lifecycle.ReasonUndeclaredTaint, Quiet: adviceQuiet, Message: fmt.Sprintf(
			"A new node has the undeclared taint %s:%s. If an agent removes it, add this line under %s: - {key: %s, effect: %s}",
			t.Key, t.Effect, field, t.Key, t.Effect)})
	}
}

// noteFailure must come before the write that makes the planner replace the claim.
func (r *Reconciler) noteFailure(ctx context.Context, claim *karpv1.NodeClaim, failure lifecycle.Failure) {
	r.editBackoff(ctx, claim, func(pool *karpv1.NodePool) error { return lifecycle.NoteFailure(pool, claim, failure, r.Clock.Now()) })
}

// editBackoff stores what edit changes in the annotations of the claim's pool. No claim is held up for that.
func (r *Reconciler) editBackoff(ctx context.Context, claim *karpv1.NodeClaim, edit func(*karpv1.NodePool) error) {
	store := func(reader client.Reader) error {
		pool, err := index.PoolOf(ctx, reader, claim)
		if pool == nil {
			return err
		}
		stored := pool.DeepCopy()
		if err := edit(pool); err != nil || equality.Semantic.DeepEqual(stored.Annotations, pool.Annotations) {
			return err
		}
		return r.Client.Patch(ctx, pool, optimistic.Patch(stored))
	}
	err := store(r.Client)
	for try := 1; try < healthTries && err != nil; try++ {
		err = store(r.Reader)
	}
	if client.IgnoreNotFound(err) != nil {
		r.Log.Warn("could not update the pool's back-off", "nodeclaim", claim.Name, "error", err)
	}
}
