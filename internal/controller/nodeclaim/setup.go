package nodeclaim

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/taint"
)

// workers is high because a launch spends seconds waiting for the cloud.
const workers = 64

// SetupWithManager runs the reconciler under mgr, whose cache must have package index's indexes.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr)
	if r.Devices {
		b = b.Watches(&resourcev1.ResourceSlice{}, handler.EnqueueRequestsFromMapFunc(r.claimsOfSlice))
	}
	return b.Named("nodeclaim.lifecycle").
		For(&karpv1.NodeClaim{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: claimNeedsWork})).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(r.claimsOf), builder.WithPredicates(predicate.Funcs{UpdateFunc: nodeNeedsWork})).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.claimsAwaiting)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, time.Minute),
		}).
		Complete(r)
}

// claimNeedsWork passes over changes to conditions, or recording a failed launch would cut its back-off short.
func claimNeedsWork(update event.UpdateEvent) bool {
	before, after := update.ObjectOld.(*karpv1.NodeClaim), update.ObjectNew.(*karpv1.NodeClaim)
	return before.UID != after.UID || before.Status.ProviderID != after.Status.ProviderID ||
		!slices.Contains(after.Finalizers, karpv1.TerminationFinalizer) ||
		after.Labels[after.Spec.NodeClassRef.LabelKey()] == ""
}

// nodeNeedsWork passes over the heartbeats of Nodes that have finished starting.
func nodeNeedsWork(update event.UpdateEvent) bool {
	starting := func(object client.Object) bool {
		node := object.(*corev1.Node)
		return node.Labels[karpv1.LabelRegistered] != "true" || node.Labels[karpv1.LabelInitialized] != "true" ||
			taint.IsUnregistered(node.Spec.Taints)
	}
	return starting(update.ObjectOld) || starting(update.ObjectNew) ||
		!slices.EqualFunc(taint.OnNode(update.ObjectOld.(*corev1.Node)), taint.OnNode(update.ObjectNew.(*corev1.Node)), taint.Same)
}

// claimsAwaiting finds the claim whose registration a DaemonSet's pod may be holding up.
func (r *Reconciler) claimsAwaiting(ctx context.Context, object client.Object) []reconcile.Request {
	pod, node := object.(*corev1.Pod), &corev1.Node{}
	if pod.Spec.NodeName == "" || ingest.DaemonNode(pod) == "" ||
		r.Client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, node, client.UnsafeDisableDeepCopy) != nil || !taint.IsUnregistered(node.Spec.Taints) {
		return nil
	}
	return r.claimsOf(ctx, node)
}

func (r *Reconciler) claimsOf(ctx context.Context, node client.Object) []reconcile.Request {
	claims, _ := index.ClaimsWith(ctx, r.Client, node.(*corev1.Node).Spec.ProviderID, client.UnsafeDisableDeepCopy) // A cache fails only at shutdown.
	requests := make([]reconcile.Request, len(claims))
	for i := range claims {
		requests[i].Name = claims[i].Name
	}
	return requests
}
