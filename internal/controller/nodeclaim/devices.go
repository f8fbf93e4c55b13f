package nodeclaim

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/dra"
)

// silentDrivers names the DRA drivers that a starting node waits for.
func (r *Reconciler) silentDrivers(ctx context.Context, claim *karpv1.NodeClaim, node *corev1.Node) ([]string, error) {
	if !r.Devices || node == nil || claim.Annotations[karpv1.AnnotationRequestedDRADrivers] == "" || node.Labels[karpv1.LabelInitialized] == "true" {
		return nil, nil
	}
	var list resourcev1.ResourceSliceList
	if err := r.Client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the ResourceSlices of node %s: %w", node.Name, err)
	}
	return dra.Unpublished(claim, slices.DeleteFunc(list.Items, func(s resourcev1.ResourceSlice) bool { return ptr.Deref(s.Spec.NodeName, "") != node.Name })), nil
}

func (r *Reconciler) claimsOfSlice(ctx context.Context, slice client.Object) []reconcile.Request {
	var node corev1.Node
	if r.Client.Get(ctx, client.ObjectKey{Name: ptr.Deref(slice.(*resourcev1.ResourceSlice).Spec.NodeName, "")}, &node) != nil {
		return nil // The Node's own event comes later.
	}
	return r.claimsOf(ctx, &node)
}
