// Package nodepool keeps each NodePool's status and hash annotations current.
package nodepool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/optimistic"
)

// conflictRetry is the wait after another writer came between. A watch event usually comes sooner.
const conflictRetry = 200 * time.Millisecond

// Reconciler reports on the pools whose kind of node class Provider serves.
type Reconciler struct {
	Client client.Client
	// Reader bypasses the cache.
	Reader   client.Reader
	Provider cloud.Provider
	Clock    clock.PassiveClock
	Recorder *event.Recorder
	Log      *slog.Logger
}

// Reconcile brings one pool up to date.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pool := &karpv1.NodePool{}
	if err := r.Client.Get(ctx, request.NamespacedName, pool); err != nil || !cloud.Serves(r.Provider, pool.Spec.Template.Spec.NodeClassRef) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	err := r.updateStatus(ctx, pool)
	if !apierrors.IsConflict(err) {
		err = errors.Join(err, r.stampHash(ctx, pool))
	}
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	}
	r.tellOfSettings(pool)
	if err == nil && lifecycle.PoolConditions(pool).IsTrue(lifecycle.ConditionBackingOff) {
		return reconcile.Result{RequeueAfter: max(model.BackoffOf(pool).Until.Sub(r.Clock.Now()), time.Millisecond)}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (r *Reconciler) updateStatus(ctx context.Context, pool *karpv1.NodePool) error {
	class, err := r.readClass(ctx, pool.Spec.Template.Spec.NodeClassRef)
	if err != nil {
		return err
	}
	stored := pool.DeepCopy()
	if pool.Status.Resources, pool.Status.Nodes, err = r.usage(ctx, pool); err != nil {
		return err
	}
	setConditions(pool, class, r.Clock.Now())
	if equality.Semantic.DeepEqual(stored.Status, pool.Status) {
		return nil
	}
	if err := r.Client.Status().Patch(ctx, pool, optimistic.Patch(stored)); err != nil {
		return fmt.Errorf("updating the status of NodePool %s: %w", pool.Name, err)
	}
	r.tellOfFaults(stored, pool)
	return nil
}

func setConditions(pool *karpv1.NodePool, class *nodeClass, now time.Time) {
	conditions := lifecycle.PoolConditions(pool)
	valid := lifecycle.True(karpv1.ConditionValidationSucceeded)
	if err := lifecycle.ValidatePool(pool); err != nil {
		valid = lifecycle.False(karpv1.ConditionValidationSucceeded, "NodePoolValidationFailed", err.Error())
	}
	conditions.Set(valid, now)
	conditions.Set(class.readiness(pool.Spec.Template.Spec.NodeClassRef), now)

	classChanged := class != nil && class.Metadata.Generation != pool.Status.NodeClassObservedGeneration
	if classChanged {
		pool.Status.NodeClassObservedGeneration = class.Metadata.Generation
	}
	lifecycle.SyncBackingOff(pool, now)
	// Package nodeclaim gives the verdicts; they do not outlast what they were about.
	if health := conditions.Get(karpv1.ConditionNodeRegistrationHealthy); health == nil || health.ObservedGeneration != pool.Generation || classChanged {
		conditions.Set(lifecycle.Unknown(karpv1.ConditionNodeRegistrationHealthy, lifecycle.ReasonAwaitingReconciliation,
			"no node has registered with the present pool and node class"), now)
	}
}

// tellOfFaults says why a pool has stopped launching, since its pods can only say that no pool is ready.
func (r *Reconciler) tellOfFaults(stored, pool *karpv1.NodePool) {
	if pause := lifecycle.PoolConditions(pool).Get(lifecycle.ConditionBackingOff); pause != nil && !lifecycle.PoolConditions(stored).IsTrue(pause.Type) {
		r.Recorder.Publish(pool, event.Event{Warning: true, Reason: pause.Type, Message: pause.Message})
		r.Log.Warn("NodePool is backing off", "nodepool", pool.Name, "reason", pause.Reason, "detail", pause.Message)
	}
	for _, conditionType := range []string{karpv1.ConditionValidationSucceeded, karpv1.ConditionNodeClassReady} {
		before, after := lifecycle.PoolConditions(stored).Get(conditionType), lifecycle.PoolConditions(pool).Get(conditionType)
		// A class is of unknown readiness for a moment after every change.
		if after.Status != metav1.ConditionFalse || after.Reason == reasonClassUnknown || before != nil && before.Message == after.Message {
			continue
		}
		r.Recorder.Publish(pool, event.Event{Warning: true, Reason: conditionType, Message: after.Message})
		r.Log.Warn("NodePool is not ready", "nodepool", pool.Name, "reason", after.Reason, "detail", after.Message)
	}
}

// tellOfSettings warns of those that the CRD cannot check, whether or not anything has come to need them.
func (r *Reconciler) tellOfSettings(pool *karpv1.NodePool) {
	tell := func(reason string, err error) {
		if err != nil {
			r.Recorder.Publish(pool, event.Event{Warning: true, Reason: reason, Message: err.Error(), Quiet: time.Hour})
		}
	}
	_, err := lifecycle.Timeouts{}.InitializationLimit(pool)
	tell("InvalidInitializationTimeout", err)
	_, err = lifecycle.PaybackOf(pool)
	tell("InvalidConsolidationPayback", err)
	if _, err = lifecycle.PoolAllowance(pool, karpv1.DisruptionReasonEmpty, lifecycle.PoolCensus{}, r.Clock.Now()); err != nil {
		tell("DisruptionBlocked", fmt.Errorf("no node may be removed: %w", err))
	}
}
