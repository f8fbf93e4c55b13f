package provision

import (
	"context"
	"fmt"
	"slices"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"tenon.sh/tenon/internal/state"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// SetupWithManager feeds the cluster's state from the manager's cache and runs passes as it changes.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		Named("provisioner").
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, recheckInterval)}).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error { return r.watch(ctx, mgr.GetCache(), q) })).
		Complete(r)
}

func (r *Reconciler) watch(ctx context.Context, informers cache.Informers, q queue) error {
	deliver := func(object any, gone bool) {
		if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if typed, ok := object.(client.Object); ok && r.Notice(typed, gone) {
			q.Add(reconcile.Request{})
		}
	}
	var registrations []toolscache.ResourceEventHandlerRegistration
	for _, kind := range r.Cluster.Kinds() {
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return fmt.Errorf("watching %T: %w", kind, err)
		}
		registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { deliver(object, false) },
			UpdateFunc: func(_, object any) { deliver(object, false) },
			DeleteFunc: func(object any) { deliver(object, true) },
		})
		if err != nil {
			return fmt.Errorf("watching %T: %w", kind, err)
		}
		registrations = append(registrations, registration)
	}
	r.SyncedWhen(func() bool {
		return !slices.ContainsFunc(registrations, func(reg toolscache.ResourceEventHandlerRegistration) bool { return !reg.HasSynced() })
	})
	q.Add(reconcile.Request{})
	return nil
}

// Notice takes in one watch event, and reports whether a pass is wanted.
func (r *Reconciler) Notice(object client.Object, gone bool) bool {
	apply := r.Cluster.Observe
	if gone {
		apply = r.Cluster.Forget
	}
	urgent := r.Batch.Urgent != nil && r.Batch.Urgent(object, gone)
	change := apply(object)
	if urgent {
		r.Batch.Rush()
		return true
	}
	if change != state.Unchanged {
		r.Batch.Add(change, r.Clock.Now())
	}
	return change != state.Unchanged
}

// SyncedWhen says how to tell that Notice has seen every object that existed at
// the start. Until then nothing is planned: unseen claims would be bought again.
func (r *Reconciler) SyncedWhen(synced func() bool) { r.synced.Store(&synced) }

// HasSynced reports whether that is so.
func (r *Reconciler) HasSynced() bool {
	synced := r.synced.Load()
	return synced != nil && (*synced)()
}
