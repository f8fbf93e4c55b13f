package reservation

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/wake"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

// gather is how long changes are collected before a pass.
const gather = 200 * time.Millisecond

// SetupWithManager runs a pass soon after each change that bears on a reservation.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	onChange := wake.If(gather, Concerns)
	return builder.ControllerManagedBy(mgr).Named("reservation").
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](gather, 5*recheck)}).
		Watches(&karpv1.NodeClaim{}, onChange).
		Watches(&corev1.Node{}, onChange).
		Watches(&corev1.Pod{}, onChange).
		Complete(r)
}

// Concerns reports whether a change to an object calls for a pass.
func Concerns(object client.Object) bool {
	switch o := object.(type) {
	case *karpv1.NodeClaim:
		return lifecycle.WantsReservation(o)
	case *corev1.Node:
		return taint.IsReserved(o.Spec.Taints)
	case *corev1.Pod:
		return ingest.Provisionable(o)
	default:
		return false
	}
}
