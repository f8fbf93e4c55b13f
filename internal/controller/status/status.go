// Package status reports on NodeOverlays and CapacityBuffers. Planning works out their effect for itself and
// never reads these conditions, so they may lag.
package status

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/wake"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/optimistic"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

const (
	// gather lets the provisioner see a change first, and makes one pass of many changes.
	gather = 500 * time.Millisecond
	// refresh bounds the delay after changes that wake nothing, such as a pod's or a catalog's.
	refresh = 30 * time.Second
)

// Reconciler has a single work item.
type Reconciler struct {
	Client   client.Client
	View     func(context.Context) (state.View, error)
	Features ingest.Features
	Options  plan.Options
	Clock    clock.PassiveClock
}

// SetupWithManager starts nothing if neither feature is on.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	kinds := ingest.Features{Overlays: r.Features.Overlays, Buffers: r.Features.Buffers}.Kinds()
	if len(kinds) == 0 {
		return nil
	}
	b := builder.ControllerManagedBy(mgr).Named("status").
		Watches(&karpv1.NodePool{}, wake.After(gather)).
		Watches(&corev1.Node{}, wake.After(gather), builder.WithPredicates(predicate.LabelChangedPredicate{}))
	for _, kind := range kinds {
		b = b.Watches(kind, wake.After(gather), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	}
	return b.Complete(r)
}

// Reconcile writes each status that has changed.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	switch err := r.report(ctx); {
	case errors.Is(err, state.ErrNotSynced), apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: gather}, nil
	case err != nil:
		return reconcile.Result{}, err
	default:
		return reconcile.Result{RequeueAfter: refresh}, nil
	}
}

func (r *Reconciler) report(ctx context.Context) error {
	view, err := r.View(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, stored := range view.Overlays {
		errs = append(errs, r.store(ctx, stored, withOverlayStatus(stored, view.Rejected, r.Clock.Now())))
	}
	seated := seatedPods(view, r.Options)
	for _, buffer := range view.Buffers {
		errs = append(errs, r.store(ctx, buffer.Object, withBufferStatus(buffer, seated, r.Clock.Now())))
	}
	return errors.Join(errs...)
}

func (r *Reconciler) store(ctx context.Context, stored, changed client.Object) error {
	if equality.Semantic.DeepEqual(stored, changed) {
		return nil
	}
	if err := r.Client.Status().Patch(ctx, changed, optimistic.Patch(stored)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating the status of %s: %w", stored.GetName(), err)
	}
	return nil
}
