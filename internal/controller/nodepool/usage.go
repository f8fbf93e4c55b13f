package nodepool

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// usage sums the capacity of the pool's launched nodes that are not being removed, and counts them.
func (r *Reconciler) usage(ctx context.Context, pool *karpv1.NodePool) (corev1.ResourceList, int64, error) {
	var claims karpv1.NodeClaimList
	if err := r.Client.List(ctx, &claims, client.MatchingFields{index.ClaimPool: pool.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, 0, fmt.Errorf("listing the claims of NodePool %s: %w", pool.Name, err)
	}
	total := model.Resources{}
	for i := range claims.Items {
		claim := &claims.Items[i]
		if claim.Status.ProviderID == "" || claim.DeletionTimestamp != nil {
			continue
		}
		nodes, err := index.NodesWith(ctx, r.Client, claim.Status.ProviderID, client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, 0, err
		}
		total.Add(capacityOf(claim, nodes))
	}

	list := total.List()
	for _, name := range []corev1.ResourceName{
		corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage, model.ResourceNodes,
	} {
		list[name] = *model.Quantity(name, total[name])
	}
	return list, total[model.ResourceNodes], nil
}

// capacityOf takes what the Node reports, and the claim's estimate for what it does not yet.
func capacityOf(claim *karpv1.NodeClaim, nodes []*corev1.Node) model.Resources {
	capacity := model.ResourcesOf(claim.Status.Capacity)
	for _, node := range nodes {
		if node.DeletionTimestamp != nil || taint.IsLeaving(node.Spec.Taints) {
			return nil
		}
		for name, amount := range model.ResourcesOf(node.Status.Capacity) {
			if amount > 0 {
				capacity[name] = amount
			}
		}
	}
	capacity[model.ResourceNodes] = 1
	return capacity
}
