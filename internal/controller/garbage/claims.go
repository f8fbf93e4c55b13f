package garbage

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// collectClaims looks only at registered claims. A cloud may not list a new
// instance yet, and a claim that never registers times out by itself.
func (r *Reconciler) collectClaims(ctx context.Context, instances []*cloud.Instance, claims []karpv1.NodeClaim) error {
	listed := make(map[string]bool, len(instances))
	for _, instance := range instances {
		listed[instance.ProviderID] = true
	}
	var errs []error
	for i := range claims {
		claim := &claims[i]
		if listed[claim.Status.ProviderID] || claim.DeletionTimestamp != nil || !cloud.Serves(r.Provider, claim.Spec.NodeClassRef) ||
			!lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionRegistered) {
			continue
		}
		if err := r.collectClaim(ctx, claim.DeepCopy()); err != nil {
			errs = append(errs, fmt.Errorf("checking NodeClaim %s: %w", claim.Name, err))
		}
	}
	return errors.Join(errs...)
}

// collectClaim deletes a claim whose instance was not listed, if the instance is indeed gone.
func (r *Reconciler) collectClaim(ctx context.Context, claim *karpv1.NodeClaim) error {
	// A Ready Node outweighs whatever the cloud says.
	node := &corev1.Node{}
	if err := r.Reader.Get(ctx, client.ObjectKey{Name: claim.Status.NodeName}, node); client.IgnoreNotFound(err) != nil {
		return err
	}
	if node.Spec.ProviderID == claim.Status.ProviderID && lifecycle.NodeIsReady(node) {
		return nil
	}
	// The instance may be newer than the listing, or not the provider's to judge.
	if _, err := r.Provider.Get(ctx, claim.Status.ProviderID); !errors.Is(err, cloud.ErrNotFound) {
		return err
	}
	if err := r.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID}); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.Recorder.Publish(claim, event.Event{Warning: true, Reason: "GarbageCollected", Message: "Instance " + claim.Status.ProviderID + " is gone"})
	r.Log.Info("deleted a NodeClaim whose instance is gone", "nodeclaim", claim.Name, "provider-id", claim.Status.ProviderID)
	return nil
}
