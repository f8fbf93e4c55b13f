package disruption

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// removeSurplus scales a static pool down. Like a deletion by hand, that heeds no budget and no brake.
func (r *Reconciler) removeSurplus(ctx context.Context, view *view, pool *karpv1.NodePool) error {
	if !r.Policy.StaticPools || pool.Spec.Replicas == nil || int64(len(view.replicas(view.claimsByPool[pool.Name]))) <= *pool.Spec.Replicas {
		return nil
	}
	// The cache may lack our latest records and deletions.
	pool, claims, err := r.livePool(ctx, pool.Name)
	if err != nil || pool.Spec.Replicas == nil {
		return err
	}
	replicas := view.replicas(claims)
	for i := range replicas {
		if claim := replicas[i].Claim; claim.Status.NodeName != "" {
			if replicas[i].Pods, _, err = r.observePods(ctx, claim); err != nil {
				return err
			}
		}
	}
	for _, replica := range lifecycle.Surplus(replicas, int(*pool.Spec.Replicas), r.Clock.Now()) {
		claim := replica.Claim
		if err := r.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting NodeClaim %s: %w", claim.Name, err)
		}
		r.Log.Info("removing a node", "nodeclaim", claim.Name, "node", claim.Status.NodeName, "reason", model.ReasonScaledDown)
		r.tell(claim, view.nodeOf(claim), event.Event{Reason: model.ReasonScaledDown, Message: fmt.Sprintf("Removing the node: NodePool %s has replicas: %d", pool.Name, *pool.Spec.Replicas)})
	}
	return nil
}

func (v *view) replicas(claims []*karpv1.NodeClaim) (replicas []lifecycle.Replica) {
	for _, claim := range claims {
		if lifecycle.IsReplica(claim, v.nodeOf(claim)) {
			replicas = append(replicas, lifecycle.Replica{Name: claim.Name, Claim: claim})
		}
	}
	return replicas
}
