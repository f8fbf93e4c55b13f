// Package termination carries out the deletion of a NodeClaim or its Node:
// taint, drain, wait for volumes, end the instance. It alone removes the
// termination finalizer.
//
// It runs two loops. ReconcileNode only taints and passes a deletion on, so that
// no drain can delay a taint; Reconcile does the rest. All progress is read back
// from the API server and the cloud, so a restart at any point carries on.
package termination

import (
	"context"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
)

const (
	workers = 16
	// Failures, refused evictions among them, are retried with a back-off between these.
	firstRetry = 100 * time.Millisecond
	lastRetry  = 10 * time.Second
	// instancePoll is how often the cloud is asked whether an instance has ended.
	instancePoll = 5 * time.Second
)

// Reconciler removes deleted NodeClaims and Nodes, and their instances.
type Reconciler struct {
	// Client reads from a cache with the indexes of package index.
	Client client.Client
	// Reader reads from the API server.
	Reader   client.Reader
	Provider cloud.Provider
	Clock    clock.Clock
	Recorder *event.Recorder
	Log      *slog.Logger

	// Brakes cap the evictions of nodes that leave by choice.
	Brakes lifecycle.Brakes

	refusals refusals
	pace     pace
}

// SetupWithManager starts both loops with the manager.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	options := func() controller.Options {
		return controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, lastRetry),
		}
	}
	err := builder.ControllerManagedBy(mgr).Named("node.termination").WithOptions(options()).
		For(&corev1.Node{}).
		Watches(&karpv1.NodeClaim{}, handler.EnqueueRequestsFromMapFunc(r.nodesToWake)).
		Complete(reconcile.Func(r.ReconcileNode))
	if err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("nodeclaim.termination").WithOptions(options()).
		For(&karpv1.NodeClaim{}).
		Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(r.claimsToWake)).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.claimsToWake)).
		Watches(&storagev1.VolumeAttachment{}, handler.EnqueueRequestsFromMapFunc(r.claimsToWake)).
		Complete(r)
}

// nodesToWake maps a claim to its nodes. A cache lookup fails only at shutdown.
func (r *Reconciler) nodesToWake(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	nodes, _ := index.NodesWith(ctx, r.Client, object.(*karpv1.NodeClaim).Status.ProviderID, client.UnsafeDisableDeepCopy)
	for _, node := range nodes {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(node)})
	}
	return requests
}

// claimsToWake maps a node, or something on a node that is being deleted, to the node's claim.
func (r *Reconciler) claimsToWake(ctx context.Context, object client.Object) []reconcile.Request {
	var node *corev1.Node
	switch object := object.(type) {
	case *corev1.Node:
		node = object
	case *corev1.Pod:
		node = r.deletedNode(ctx, object.Spec.NodeName)
	case *storagev1.VolumeAttachment:
		node = r.deletedNode(ctx, object.Spec.NodeName)
	}
	if node == nil {
		return nil
	}
	claim, _ := index.ClaimWith(ctx, r.Client, node.Spec.ProviderID, client.UnsafeDisableDeepCopy)
	if claim == nil {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(claim)}}
}

func (r *Reconciler) deletedNode(ctx context.Context, name string) *corev1.Node {
	node := &corev1.Node{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, node, client.UnsafeDisableDeepCopy); err != nil || node.DeletionTimestamp == nil {
		return nil
	}
	return node
}

// patch writes what change does to object, unless somebody else has written to it since it was read.
func (r *Reconciler) patch(ctx context.Context, object client.Object, change func() bool) error {
	before := object.DeepCopyObject().(client.Object)
	if !change() {
		return nil
	}
	return r.Client.Patch(ctx, object, optimistic.Patch(before))
}

// deleteOnce deletes this very object, and never a later one with its name.
func (r *Reconciler) deleteOnce(ctx context.Context, object client.Object) error {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	return client.IgnoreNotFound(r.Client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
}

// result turns the time of the next look, which may be zero, into a Result.
func (r *Reconciler) result(wake time.Time, err error) (reconcile.Result, error) {
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		// The cache was behind. Its catching up is an event too; this is the fall-back.
		r.Log.Debug("termination acted on an old copy", "error", err)
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case err != nil || wake.IsZero():
		return reconcile.Result{}, err
	default:
		return reconcile.Result{RequeueAfter: max(wake.Sub(r.Clock.Now()), time.Millisecond)}, nil
	}
}

func (r *Reconciler) markTerminating(ctx context.Context, node *corev1.Node) error {
	return r.patch(ctx, node, func() bool { return lifecycle.MarkTerminating(node) })
}
