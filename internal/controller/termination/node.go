package termination

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/lifecycle"
)

// ReconcileNode taints a node as soon as it or its claim is deleted, and deletes the other of the two.
func (r *Reconciler) ReconcileNode(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	node := &corev1.Node{}
	if err := r.Client.Get(ctx, request.NamespacedName, node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	claim, err := index.ClaimWith(ctx, r.Client, node.Spec.ProviderID)
	switch {
	case err != nil || !lifecycle.BeingDeleted(claim, node):
		return reconcile.Result{}, err
	case claim == nil:
		return r.result(r.removeOrphan(ctx, node))
	case !cloud.Serves(r.Provider, claim.Spec.NodeClassRef):
		return reconcile.Result{}, nil
	default:
		return r.result(time.Time{}, r.beginRemoval(ctx, claim, node))
	}
}

func (r *Reconciler) beginRemoval(ctx context.Context, claim *karpv1.NodeClaim, node *corev1.Node) error {
	if err := r.markTerminating(ctx, node); err != nil {
		return err
	}
	// Without the finalizer a Node would vanish with its pods undrained, so that one is deleted last.
	if !controllerutil.ContainsFinalizer(node, karpv1.TerminationFinalizer) {
		return nil
	}
	if err := r.deleteOnce(ctx, node); err != nil {
		return err
	}
	return r.deleteOnce(ctx, claim)
}

// removeOrphan sees out a deleted Node whose claim is gone, as when somebody
// took the claim's finalizer off. Its pods get the same drain as any others.
func (r *Reconciler) removeOrphan(ctx context.Context, node *corev1.Node) (wake time.Time, err error) {
	if !controllerutil.ContainsFinalizer(node, karpv1.TerminationFinalizer) || r.ofAnotherProvider(node) {
		return time.Time{}, nil
	}
	if owned, err := r.ownerExists(ctx, node); err != nil || owned {
		// The cache has yet to show the claim.
		return r.Clock.Now().Add(time.Second), err
	}
	if err := r.markTerminating(ctx, node); err != nil {
		return time.Time{}, err
	}
	began := lifecycle.Unknown(karpv1.ConditionDrained, lifecycle.ReasonDraining, "")
	began.LastTransitionTime = *node.DeletionTimestamp
	orphan := &removal{providerID: node.Spec.ProviderID, nodes: []*corev1.Node{node}, conditions: []metav1.Condition{began}}
	if wake, err = r.remove(ctx, orphan); wake.IsZero() {
		return wake, err
	}
	// No pod event wakes this loop.
	return lifecycle.Earliest(wake, r.Clock.Now().Add(instancePoll)), err
}

// ownerExists asks the API server for the claim that registered the node.
func (r *Reconciler) ownerExists(ctx context.Context, node *corev1.Node) (bool, error) {
	for _, owner := range node.OwnerReferences {
		if owner.Kind != karpv1.KindNodeClaim {
			continue
		}
		claim := &karpv1.NodeClaim{}
		switch err := r.Reader.Get(ctx, client.ObjectKey{Name: owner.Name}, claim); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return false, fmt.Errorf("reading NodeClaim %s: %w", owner.Name, err)
		case claim.Status.ProviderID == node.Spec.ProviderID:
			return true, nil
		}
	}
	return false, nil
}

// ofAnotherProvider reports whether the node's class label is of a kind that is not served here.
func (r *Reconciler) ofAnotherProvider(node *corev1.Node) bool {
	for _, kind := range r.Provider.NodeClassKinds() {
		if _, ours := node.Labels[karpv1.NodeClassReference{Group: kind.Group, Kind: kind.Kind}.LabelKey()]; ours {
			return false
		}
	}
	for key := range node.Labels {
		if strings.HasSuffix(key, "nodeclass") {
			return true
		}
	}
	return false
}
