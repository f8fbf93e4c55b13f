package disruption

import (
	"context"
	"maps"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/controller/wake"
	"tenon.sh/tenon/internal/ingest"
)

// gather is how long changes are collected before a pass, so that a busy cluster does not cause one each.
const gather = 500 * time.Millisecond

// SetupWithManager starts both loops with the manager.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	options := func(workers int) controller.Options {
		return controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](gather, passInterval),
		}
	}
	specChanged := builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))
	claims := builder.ControllerManagedBy(mgr).Named("nodeclaim.disruption").WithOptions(options(8)).
		For(&karpv1.NodeClaim{}).
		Watches(&karpv1.NodePool{}, handler.EnqueueRequestsFromMapFunc(r.claimsOfPool), specChanged).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.claimOfPod), wake.OnUpdates(PodUpdateMatters))
	for _, kind := range r.Provider.NodeClassKinds() {
		class, err := r.Client.Scheme().New(kind)
		if err != nil {
			return err
		}
		claims = claims.Watches(class.(client.Object), handler.EnqueueRequestsFromMapFunc(r.claimsOfClass))
	}
	if err := claims.Complete(reconcile.Func(r.ReconcileClaim)); err != nil {
		return err
	}

	passSoon := wake.After(gather)
	return builder.ControllerManagedBy(mgr).Named("disruption").WithOptions(options(1)).
		Watches(&karpv1.NodePool{}, passSoon, specChanged).
		Watches(&karpv1.NodeClaim{}, passSoon).
		Watches(&corev1.Node{}, passSoon).
		Watches(&corev1.Namespace{}, passSoon, specChanged).
		Watches(&corev1.Pod{}, passSoon).
		Complete(r)
}

// PodUpdateMatters reports whether ReconcileClaim must hear of it. Most updates only report on a pod's containers.
func PodUpdateMatters(before, after *corev1.Pod) bool {
	return before.UID != after.UID || before.Spec.NodeName != after.Spec.NodeName || ingest.Finished(before) != ingest.Finished(after) ||
		!before.DeletionTimestamp.Equal(after.DeletionTimestamp) || !maps.Equal(before.Annotations, after.Annotations) ||
		!reflect.DeepEqual(before.OwnerReferences, after.OwnerReferences) ||
		after.Annotations[karpv1.AnnotationDoNotDisrupt] != "" // A protection's time runs from the pod's start.
}

func (r *Reconciler) claimsOfPool(ctx context.Context, pool client.Object) []reconcile.Request {
	return r.claimsMatching(ctx, client.MatchingFields{index.ClaimPool: pool.GetName()})
}

// claimsOfClass wakes every claim: classes are few, and seldom change.
func (r *Reconciler) claimsOfClass(ctx context.Context, _ client.Object) []reconcile.Request {
	return r.claimsMatching(ctx, client.MatchingLabels{})
}

func (r *Reconciler) claimOfPod(ctx context.Context, pod client.Object) []reconcile.Request {
	var node corev1.Node
	if err := r.Client.Get(ctx, client.ObjectKey{Name: pod.(*corev1.Pod).Spec.NodeName}, &node, client.UnsafeDisableDeepCopy); err != nil {
		return nil
	}
	return r.claimsMatching(ctx, client.MatchingFields{index.ClaimProviderID: node.Spec.ProviderID})
}

func (r *Reconciler) claimsMatching(ctx context.Context, filter client.ListOption) (requests []reconcile.Request) {
	var claims karpv1.NodeClaimList
	if err := r.Client.List(ctx, &claims, filter, client.UnsafeDisableDeepCopy); err != nil {
		return nil // A cache lookup fails only at shutdown.
	}
	for i := range claims.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&claims.Items[i])})
	}
	return requests
}
