package nodepool

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
)

// stampHash annotates the pool with its template's hash. Hashes of different
// versions cannot be compared, so on a change of version the claims are restamped
// first, and the pool's stamp is the record that they all were.
func (r *Reconciler) stampHash(ctx context.Context, pool *karpv1.NodePool) error {
	hash := pool.Hash()
	if pool.Annotations[karpv1.AnnotationNodePoolHashVersion] != karpv1.HashVersion {
		if err := r.restampClaims(ctx, pool.Name, hash); err != nil {
			return err
		}
	} else if pool.Annotations[karpv1.AnnotationNodePoolHash] == hash {
		return nil
	}
	stored := pool.DeepCopy()
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, karpv1.AnnotationNodePoolHash, hash)
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, karpv1.AnnotationNodePoolHashVersion, karpv1.HashVersion)
	if err := r.Client.Patch(ctx, pool, optimistic.Patch(stored)); err != nil {
		return fmt.Errorf("stamping NodePool %s: %w", pool.Name, err)
	}
	return nil
}

func (r *Reconciler) restampClaims(ctx context.Context, pool, hash string) error {
	var claims karpv1.NodeClaimList
	if err := r.Reader.List(ctx, &claims, client.MatchingLabels{karpv1.LabelNodePool: pool}); err != nil {
		return fmt.Errorf("listing the claims of NodePool %s: %w", pool, err)
	}
	for i := range claims.Items {
		claim := &claims.Items[i]
		if claim.Annotations[karpv1.AnnotationNodePoolHashVersion] == karpv1.HashVersion {
			continue
		}
		stored := claim.DeepCopy()
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, karpv1.AnnotationNodePoolHashVersion, karpv1.HashVersion)
		// A drifted claim keeps its old hash, and so stays drifted.
		if lifecycle.ClaimConditions(claim).Get(karpv1.ConditionDrifted) == nil {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, karpv1.AnnotationNodePoolHash, hash)
		}
		if err := r.Client.Patch(ctx, claim, optimistic.Patch(stored)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("restamping NodeClaim %s: %w", claim.Name, err)
		}
	}
	return nil
}
