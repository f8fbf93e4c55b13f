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
	node := &corev1.Node{}
	if err := r.Client.Get(ctx, request.NamespacedName, node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	at, unhealthy := lifecycle.RepairAt(node)
	if left := at.Sub(r.Clock.Now()); !unhealthy || left > 0 {
		return reconcile.Result{RequeueAfter: max(left, 0)}, nil
	}
	var claims karpv1.NodeClaimList
	if err := r.Client.List(ctx, &claims, client.MatchingFields{index.ClaimProviderID: node.Spec.ProviderID}); err != nil {
		return reconcile.Result{}, err
	}
	if len(claims.Items) != 1 || !cloud.Serves(r.Provider, claims.Items[0].Spec.NodeClassRef) {
		return reconcile.Result{}, nil
	}
	claim, peers, scope := &claims.Items[0], &corev1.NodeList{}, client.MatchingLabels{}
	if pool := claim.Labels[karpv1.LabelNodePool]; pool != "" {
		scope[karpv1.LabelNodePool] = pool
	}
	if err := r.Client.List(ctx, peers, scope, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	if lifecycle.TooManyToRepair(peers.Items) {
		r.Recorder.Publish(node, event.Event{Warning: true, Reason: "NodeRepairBlocked", Quiet: 15 * time.Minute, Message: "The node is not replaced, because over a fifth of its peers are unhealthy too"})
		return reconcile.Result{RequeueAfter: blockedRetry}, nil
	}
	if claim.DeletionTimestamp == nil {
		r.Log.Warn("replacing an unhealthy node", "nodeclaim", claim.Name, "node", claim.Status.NodeName)
		r.Recorder.Publish(claim, event.Event{Warning: true, Reason: "NodeRepairing", Message: "The node is replaced, because it has been unhealthy for too long"})
	}
	return reconcile.Result{}, client.IgnoreNotFound(Force(ctx, r.Client, claim, r.Clock.Now()))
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
