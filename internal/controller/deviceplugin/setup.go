package deviceplugin

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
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
	"tenon.sh/tenon/internal/controller/wake"
	"tenon.sh/tenon/internal/deviceplugin"
)

// gatherDelay turns a burst of changes to nodes into one pass, and paces a quarrel with another writer of a DaemonSet.
// Pools and classes are acted on at once, to be ahead of the provisioner's batch.
const gatherDelay = time.Second

// SetupWithManager runs the reconciler under mgr, unless it is off.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	if !r.Options.Mode.writes() {
		return nil
	}
	b := builder.ControllerManagedBy(mgr).
		Named("deviceplugin").
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, time.Minute)}).
		Watches(&karpv1.NodePool{}, wake.After(0), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&karpv1.NodeClaim{}, wake.If(gatherDelay, deviceplugin.ClaimHasGPUs)).
		Watches(&corev1.Node{}, wake.If(gatherDelay, deviceplugin.NodeHasGPUs)).
		// Any new Node may have the host name of a departed one that the DaemonSet still lists.
		Watches(&corev1.Node{}, handler.Funcs{CreateFunc: wake.After(gatherDelay).Create}).
		Watches(&appsv1.DaemonSet{}, wake.If(gatherDelay, concerns))
	for _, kind := range r.Provider.NodeClassKinds() {
		class, err := r.Client.Scheme().New(kind)
		if err != nil {
			return fmt.Errorf("node class kind %s: %w", kind, err)
		}
		b = b.Watches(class.(client.Object), wake.After(0))
	}
	return b.Complete(r)
}
