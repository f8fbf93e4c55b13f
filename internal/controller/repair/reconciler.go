// Package repair replaces nodes that have not been Ready for long, under the feature gate NodeRepair.
package repair

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// blockedRetry is how often a node is looked at while too many of its peers are unhealthy.
const blockedRetry = 5 * time.Minute

// Reconciler looks at one Node.
type Reconciler struct {
	Client   client.Client
	Provider cloud.Provider
	Clock    clock.PassiveClock
	Recorder *event.Recorder
	Log      *slog.Logger
	Enabled  bool
}

// SetupWithManager runs the reconciler under mgr, if it is enabled.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	if !r.Enabled {
		return nil
	}
	return builder.ControllerManagedBy(mgr).Named("node.health").For(&corev1.Node{}).Complete(r)
}

// Reconcile deletes the claim of a Node whose time is up, with a deadline of now.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	// 1. The Node must have been unhealthy for long enough.
	node := &corev1.Node{}
	if err := r.Client.Get(ctx, request.NamespacedName, node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	at, unhealthy := lifecycle.RepairAt(node)
	if !unhealthy {
		return reconcile.Result{}, nil
	}
	if left := at.Sub(r.Clock.Now()); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}

	// 2. It must be Tenon's, and one of few that are unhealthy.
	claim, err := index.SoleClaimWith(ctx, r.Client, node.Spec.ProviderID)
	if err != nil || claim == nil || !cloud.Serves(r.Provider, claim.Spec.NodeClassRef) {
		return reconcile.Result{}, err
	}
	peers, err := r.peersOf(ctx, claim)
	if err != nil {
		return reconcile.Result{}, err
	}
	if lifecycle.TooManyToRepair(peers) {
		r.Recorder.Publish(node, event.Event{
			Warning: true, Reason: "NodeRepairBlocked", Quiet: 15 * time.Minute,
			Message: "The node is not replaced, because over a fifth of its peers are unhealthy too",
		})
		return reconcile.Result{RequeueAfter: blockedRetry}, nil
	}

	// 3. It goes at once.
	if claim.DeletionTimestamp == nil {
		r.Log.Warn("replacing an unhealthy node", "nodeclaim", claim.Name, "node", claim.Status.NodeName)
		r.Recorder.Publish(claim, event.Event{
			Warning: true, Reason: "NodeRepairing", Message: "The node is replaced, because it has been unhealthy for too long",
		})
	}
	return reconcile.Result{}, client.IgnoreNotFound(Force(ctx, r.Client, claim, r.Clock.Now()))
}

// peersOf returns the Nodes of a claim's pool or, if it has none, of the whole cluster. They must not be changed.
func (r *Reconciler) peersOf(ctx context.Context, claim *karpv1.NodeClaim) ([]corev1.Node, error) {
	scope := client.MatchingLabels{}
	if pool := claim.Labels[karpv1.LabelNodePool]; pool != "" {
		scope[karpv1.LabelNodePool] = pool
	}
	var peers corev1.NodeList
	if err := r.Client.List(ctx, &peers, scope, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the peers of NodeClaim %s: %w", claim.Name, err)
	}
	return peers.Items, nil
}

// Force ends a claim with no time for its drain. It deletes first: a deadline on a claim that then stayed would cut short some later drain.
func Force(ctx context.Context, c client.Client, claim *karpv1.NodeClaim, now time.Time) error {
	if claim.DeletionTimestamp == nil {
		if err := c.Delete(ctx, claim, client.Preconditions{UID: &claim.UID}); err != nil {
			return fmt.Errorf("deleting NodeClaim %s: %w", claim.Name, err)
		}
	}
	if deadline, _ := lifecycle.DrainDeadline(claim); !deadline.IsZero() && !deadline.After(now) {
		return nil
	}
	before := claim.DeepCopy()
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, karpv1.AnnotationTerminationTimestamp, now.UTC().Format(time.RFC3339))
	return c.Patch(ctx, claim, client.MergeFrom(before))
}
