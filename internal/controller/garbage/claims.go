package garbage

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
		if claim.DeletionTimestamp != nil || claim.Status.NodeName == "" || !cloud.Serves(r.Provider, claim.Spec.NodeClassRef) {
			continue
		}
		if err := r.collectClaim(ctx, claim, listed[claim.Status.ProviderID]); err != nil {
			errs = append(errs, fmt.Errorf("checking NodeClaim %s: %w", claim.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (r *Reconciler) collectClaim(ctx context.Context, claim *karpv1.NodeClaim, listed bool) error {
	if suspicion, err := r.loss(ctx, r.Client, claim, listed); suspicion == "" {
		return err
	}
	loss, err := r.loss(ctx, r.Reader, claim, listed)
	if loss == "" {
		return err
	}
	if err := r.Client.Delete(ctx, claim.DeepCopy(), client.Preconditions{UID: &claim.UID}); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.Recorder.Publish(claim, event.Event{Warning: true, Reason: "GarbageCollected", Message: loss})
	r.Log.Info("deleted NodeClaim", "nodeclaim", claim.Name, "reason", "GarbageCollected", "message", loss)
	return nil
}

// loss says what the claim has lost, or "" if nothing. A Ready Node outweighs whatever the cloud says.
func (r *Reconciler) loss(ctx context.Context, reader client.Reader, claim *karpv1.NodeClaim, listed bool) (string, error) {
	node := &corev1.Node{}
	err := reader.Get(ctx, client.ObjectKey{Name: claim.Status.NodeName}, node)
	nodeGone := apierrors.IsNotFound(err) || err == nil && node.Spec.ProviderID != claim.Status.ProviderID
	switch {
	case client.IgnoreNotFound(err) != nil:
		return "", err
	case nodeGone && listed:
		return fmt.Sprintf("node %s is gone", claim.Status.NodeName), nil
	case listed || !nodeGone && lifecycle.NodeIsReady(node):
		return "", nil
	}
	// The instance may be newer than the listing, or not the provider's to judge.
	if _, err := r.Provider.Get(ctx, claim.Status.ProviderID); !errors.Is(err, cloud.ErrNotFound) {
		return "", err
	}
	return fmt.Sprintf("instance %s is gone", claim.Status.ProviderID), nil
}
