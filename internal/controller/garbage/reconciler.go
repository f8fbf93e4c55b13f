// Package garbage ends instances that have no NodeClaim, and deletes NodeClaims
// whose instance is gone. The cache only raises suspicions: each is checked
// against the API server and the cloud before anything is removed.
package garbage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	watchevent "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// DefaultInterval is the time between sweeps.
const DefaultInterval = 2 * time.Minute

// afterRemoval gathers a burst of removals into one early sweep.
const afterRemoval = 2 * time.Second

// Reconciler sweeps the whole cluster each time; the request is ignored.
type Reconciler struct {
	Client client.Client
	// Reader bypasses the cache.
	Reader   client.Reader
	Provider cloud.Provider
	Clock    clock.PassiveClock
	Recorder *event.Recorder
	Log      *slog.Logger
	// Interval is the longest time between sweeps. Zero means DefaultInterval.
	Interval time.Duration
}

// Reconcile makes one sweep.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	instances, err := r.Provider.List(ctx)
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("listing instances: %w", err)
	}
	var claims karpv1.NodeClaimList
	if err := r.Client.List(ctx, &claims, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, fmt.Errorf("listing NodeClaims: %w", err)
	}
	if err := errors.Join(r.collectInstances(ctx, instances, claims.Items), r.collectClaims(ctx, instances, claims.Items)); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: r.interval()}, nil
}

func (r *Reconciler) interval() time.Duration { return cmp.Or(r.Interval, DefaultInterval) }

// SetupWithManager sweeps at the start, at each interval, and soon after a claim goes without its instance having been ended.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	onRemoval := handler.Funcs{DeleteFunc: func(_ context.Context, removal watchevent.DeleteEvent, q queue) {
		claim, ok := removal.Object.(*karpv1.NodeClaim)
		if ok && !lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionInstanceTerminating) {
			q.AddAfter(reconcile.Request{}, afterRemoval)
		}
	}}
	return builder.ControllerManagedBy(mgr).
		Named("nodeclaim.garbagecollection").
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error {
			q.Add(reconcile.Request{})
			return nil
		})).
		Watches(&karpv1.NodeClaim{}, onRemoval).
		WithOptions(controller.Options{
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, r.interval()),
		}).
		Complete(r)
}
