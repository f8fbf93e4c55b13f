package nodepool

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/wake"
	"tenon.sh/tenon/internal/taint"
)

// recountDelay gathers the changes to a pool's nodes into one status write.
const recountDelay = time.Second

// SetupWithManager runs the reconciler under mgr, whose cache must have package index's indexes.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).
		Named("nodepool").
		For(&karpv1.NodePool{}).
		Watches(&karpv1.NodeClaim{}, recountPool(), wake.OnUpdates(ClaimUpdateMatters)).
		Watches(&corev1.Node{}, recountPool(), wake.OnUpdates(NodeUpdateMatters))
	for _, kind := range r.Provider.NodeClassKinds() {
		class, err := r.newClass(kind)
		if err != nil {
			return err
		}
		b = b.Watches(class, handler.EnqueueRequestsFromMapFunc(r.poolsOf))
	}
	return b.Complete(r)
}

// ClaimUpdateMatters compares what usage reads of a claim. A recount costs as much as the pool has nodes.
func ClaimUpdateMatters(before, after *karpv1.NodeClaim) bool {
	return memberChanged(before, after) || before.Status.ProviderID != after.Status.ProviderID ||
		!maps.EqualFunc(before.Status.Capacity, after.Status.Capacity, resource.Quantity.Equal)
}

// NodeUpdateMatters compares what usage reads of a Node.
func NodeUpdateMatters(before, after *corev1.Node) bool {
	return memberChanged(before, after) || before.Spec.ProviderID != after.Spec.ProviderID ||
		taint.IsLeaving(before.Spec.Taints) != taint.IsLeaving(after.Spec.Taints) ||
		!maps.EqualFunc(before.Status.Capacity, after.Status.Capacity, resource.Quantity.Equal)
}

func memberChanged(before, after client.Object) bool {
	return before.GetLabels()[karpv1.LabelNodePool] != after.GetLabels()[karpv1.LabelNodePool] ||
		!before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp())
}

func recountPool() handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	recount := func(q queue, members ...client.Object) {
		for _, member := range members {
			if pool := member.GetLabels()[karpv1.LabelNodePool]; pool != "" {
				q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Name: pool}}, recountDelay)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { recount(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { recount(q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { recount(q, e.Object) },
	}
}

// poolsOf goes by the class's name alone; looking at a pool of another kind does no harm.
func (r *Reconciler) poolsOf(ctx context.Context, class client.Object) []reconcile.Request {
	var pools karpv1.NodePoolList
	if err := r.Client.List(ctx, &pools, client.UnsafeDisableDeepCopy); err != nil {
		r.Log.Error("could not find a node class's pools", "nodeclass", class.GetName(), "error", err)
	}
	var requests []reconcile.Request
	for i := range pools.Items {
		if pool := &pools.Items[i]; pool.Spec.Template.Spec.NodeClassRef.Name == class.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pool)})
		}
	}
	return requests
}
