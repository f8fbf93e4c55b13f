// Package nodeclaim takes a NodeClaim from its creation to a Node that is ready
// for pods, and deletes it when its time is up. Once a claim is being deleted it
// belongs to package termination.
package nodeclaim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
	"tenon.sh/tenon/internal/taint"
)

const (
	// conflictRetry is the wait after another writer came between. A watch event usually comes sooner.
	conflictRetry = 200 * time.Millisecond
	// refusalRecheck lets a fix to the pool or its class cut a refused claim's hold short.
	refusalRecheck = 30 * time.Second
)

// Reconciler drives the claims whose kind of node class Provider serves.
type Reconciler struct {
	Client client.Client
	// Reader bypasses the cache.
	Reader   client.Reader
	Provider cloud.Provider
	Clock    clock.PassiveClock
	Recorder *event.Recorder
	Log      *slog.Logger

	Timeouts lifecycle.Timeouts
	Taints   taint.Policy
	// RequireUnregisteredTaint refuses and replaces a Node that joins without that taint.
	RequireUnregisteredTaint bool
	// Devices has a node wait for the DRA drivers that its claim names.
	Devices bool

	histories histories
}

// Reconcile takes a claim as far as it can go now.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	claim, err := r.read(ctx, request.NamespacedName)
	if claim == nil {
		return reconcile.Result{}, err
	}
	wait, err := r.advance(ctx, claim)
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	}
	// A claim that only waits for its turn has not failed, and its successor would wait longer still.
	if busy, ok := errors.AsType[*cloud.BusyError](err); ok {
		return reconcile.Result{RequeueAfter: busy.Wait}, nil
	}
	if claim.DeletionTimestamp != nil {
		return reconcile.Result{}, err
	}

	// Progress comes first, so that a Node that joined while the controller was away is
	// not timed out. An error does not put the cutoff off, as it may never clear.
	left, cutoffErr := r.enforceCutoff(ctx, claim)
	if apierrors.IsConflict(cutoffErr) {
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	}
	if err := errors.Join(err, cutoffErr); err != nil || claim.DeletionTimestamp != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: sooner(wait, left)}, nil
}

// read returns the claim, or nil if there is nothing to do for it.
func (r *Reconciler) read(ctx context.Context, key client.ObjectKey) (*karpv1.NodeClaim, error) {
	claim := &karpv1.NodeClaim{}
	if err := r.Client.Get(ctx, key, claim); err != nil || !cloud.Serves(r.Provider, claim.Spec.NodeClassRef) {
		return nil, client.IgnoreNotFound(err)
	}
	// A launch or a Node's write is not guarded by the claim's version. A stale
	// claim might launch after its deletion, or register a Node that it refused.
	if !lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionInitialized) {
		claim = &karpv1.NodeClaim{}
		if err := r.Reader.Get(ctx, key, claim); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
	}
	if claim.DeletionTimestamp != nil || !cloud.Serves(r.Provider, claim.Spec.NodeClassRef) {
		return nil, nil
	}
	return claim, nil
}

// advance returns how soon to try again, or 0 if only an event can bring progress.
func (r *Reconciler) advance(ctx context.Context, claim *karpv1.NodeClaim) (time.Duration, error) {
	if err := r.editMetadata(ctx, claim, func() { lifecycle.Adopt(claim) }); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if claim.Status.ProviderID == "" {
		if wait, err := r.launch(ctx, claim); err != nil || claim.Status.ProviderID == "" {
			return wait, err
		}
	}
	wait, err := r.join(ctx, claim)
	return wait, client.IgnoreNotFound(err)
}

// enforceCutoff deletes a claim whose time is up, or returns how long it has left, with 0 for no limit.
func (r *Reconciler) enforceCutoff(ctx context.Context, claim *karpv1.NodeClaim) (time.Duration, error) {
	var pool *karpv1.NodePool
	var recheck time.Duration
	if lifecycle.Refusal(claim) != nil {
		var err error
		if pool, err = index.PoolOf(ctx, r.Client, claim); err != nil {
			return 0, err
		}
		recheck = refusalRecheck
	}
	cutoff, ok := r.Timeouts.Next(claim, pool)
	if !ok {
		return 0, nil
	}
	if left := cutoff.At.Sub(r.Clock.Now()); left > 0 {
		return sooner(left, recheck), nil
	}

	failed := cutoff.Reason != lifecycle.ReasonExpired
	if failed {
		r.noteFailure(ctx, claim, lifecycle.Failure{Reason: cutoff.Reason, Message: cutoff.Message})
	}
	if err := r.delete(ctx, claim, event.Event{Warning: failed, Reason: cutoff.Reason, Message: cutoff.Message}); err != nil {
		return 0, err
	}
	if failed && lifecycle.Refusal(claim) == nil { // A refusal was counted when it was made.
		r.recordOutcome(ctx, claim, cutoff.Message)
	}
	return 0, nil
}

// delete deletes the version of the claim that was judged, and says why.
func (r *Reconciler) delete(ctx context.Context, claim *karpv1.NodeClaim, why event.Event) error {
	err := r.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID, ResourceVersion: &claim.ResourceVersion})
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	claim.DeletionTimestamp = new(metav1.NewTime(r.Clock.Now()))
	r.Recorder.Publish(claim, why)
	r.Log.Info("deleted NodeClaim", "nodeclaim", claim.Name, "reason", why.Reason, "detail", why.Message)
	return nil
}

// editMetadata stores what edit changes in the claim's metadata, if anything.
func (r *Reconciler) editMetadata(ctx context.Context, claim *karpv1.NodeClaim, edit func()) error {
	stored := claim.DeepCopy()
	edit()
	if equality.Semantic.DeepEqual(stored.ObjectMeta, claim.ObjectMeta) {
		return nil
	}
	if err := r.Client.Patch(ctx, claim, optimistic.Patch(stored)); err != nil {
		return fmt.Errorf("updating NodeClaim %s: %w", claim.Name, err)
	}
	return nil
}

// storeStatus stores the claim's status if it differs from stored's, and tells of each stage reached.
func (r *Reconciler) storeStatus(ctx context.Context, stored, claim *karpv1.NodeClaim) error {
	if equality.Semantic.DeepEqual(stored.Status, claim.Status) {
		return nil
	}
	if err := r.Client.Status().Patch(ctx, claim, optimistic.Patch(stored)); err != nil {
		return fmt.Errorf("updating the status of NodeClaim %s: %w", claim.Name, err)
	}
	before, after := lifecycle.ClaimConditions(stored), lifecycle.ClaimConditions(claim)
	for _, stage := range []struct{ condition, message string }{
		{karpv1.ConditionLaunched, "Launched instance " + claim.Status.ProviderID},
		{karpv1.ConditionRegistered, "Registered node " + claim.Status.NodeName},
		{karpv1.ConditionInitialized, "Node " + claim.Status.NodeName + " is ready for pods"},
	} {
		if after.IsTrue(stage.condition) && !before.IsTrue(stage.condition) {
			r.Recorder.Publish(claim, event.Event{Reason: stage.condition, Message: stage.message})
			r.Log.Info(strings.ToLower(stage.condition)+" NodeClaim", "nodeclaim", claim.Name, "node", claim.Status.NodeName,
				"instance-type", claim.Labels[corev1.LabelInstanceTypeStable], "zone", claim.Labels[corev1.LabelTopologyZone],
				"capacity-type", claim.Labels[karpv1.LabelCapacityType])
		}
	}
	return nil
}

// sooner returns the shorter of two waits, of which 0 means none.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return cmp.Or(a, b)
	}
	return min(a, b)
}
