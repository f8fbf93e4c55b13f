package reservation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
	"tenon.sh/tenon/internal/taint"
)

// alignTaints lifts the taint where no claim wants it and puts it back where
// one does: another writer's stale copy of a Node can erase it or revive it.
func (r *Reconciler) alignTaints(ctx context.Context, reserved claims) error {
	var nodes corev1.NodeList
	if err := r.Client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	var astray []*corev1.Node
	for i := range nodes.Items {
		node := &nodes.Items[i]
		if taint.IsReserved(node.Spec.Taints) != (reserved[ownerOf(node)] != nil) {
			astray = append(astray, node)
		}
	}
	slices.SortFunc(astray, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	var errs []error
	for _, node := range astray {
		// After a conflict the Node's next version brings another pass.
		if err := r.align(ctx, node); !apierrors.IsConflict(err) {
			errs = append(errs, client.IgnoreNotFound(err))
		}
	}
	return errors.Join(errs...)
}

// align asks the API server what the claim wants, since the two caches may be out of step.
func (r *Reconciler) align(ctx context.Context, cached *corev1.Node) error {
	claim := &karpv1.NodeClaim{}
	if name := ownerOf(cached); name != "" {
		if err := r.Reader.Get(ctx, client.ObjectKey{Name: name}, claim); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading NodeClaim %s: %w", name, err)
		}
	}
	node := cached.DeepCopy()
	switch wanted := lifecycle.WantsReservation(claim); {
	case wanted == taint.IsReserved(node.Spec.Taints):
		return nil
	case wanted:
		node.Spec.Taints = taint.MarkReserved(node.Spec.Taints, claim.Name)
	default:
		node.Spec.Taints = taint.ClearReserved(node.Spec.Taints)
	}
	if err := r.Client.Patch(ctx, node, optimistic.Patch(cached)); err != nil {
		return fmt.Errorf("updating the reservation of node %s: %w", node.Name, err)
	}
	return nil
}

// ownerOf names the claim of a registered Node.
func ownerOf(node *corev1.Node) string {
	for _, owner := range node.OwnerReferences {
		if owner.Kind == karpv1.KindNodeClaim {
			return owner.Name
		}
	}
	return ""
}
