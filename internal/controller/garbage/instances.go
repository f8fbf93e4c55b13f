package garbage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
)

// anonymousGrace is how long an instance that does not name its claim has for a claim to name it.
const anonymousGrace = time.Minute

func (r *Reconciler) collectInstances(ctx context.Context, instances []*cloud.Instance, cached []karpv1.NodeClaim) error {
	suspects := unclaimed(instances, cached, r.Clock.Now())
	if len(suspects) == 0 {
		return nil
	}
	// A claim is stored before its instance is launched, so a listing made after the cloud's misses none.
	var current karpv1.NodeClaimList
	if err := r.Reader.List(ctx, &current); err != nil {
		return fmt.Errorf("listing NodeClaims: %w", err)
	}
	var errs []error
	for _, instance := range unclaimed(suspects, current.Items, r.Clock.Now()) {
		if err := r.end(ctx, instance); err != nil {
			errs = append(errs, fmt.Errorf("ending the unclaimed instance %s: %w", instance.ProviderID, err))
		}
	}
	return errors.Join(errs...)
}

// unclaimed returns the instances that no claim has, or may yet record as its own.
func unclaimed(instances []*cloud.Instance, claims []karpv1.NodeClaim, now time.Time) []*cloud.Instance {
	recorded, launching := map[string]bool{}, map[types.UID]bool{}
	for i := range claims {
		if id := claims[i].Status.ProviderID; id != "" {
			recorded[id] = true
		} else {
			launching[claims[i].UID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(instances), func(instance *cloud.Instance) bool {
		return recorded[instance.ProviderID] || launching[instance.ClaimUID] ||
			instance.ClaimUID == "" && now.Sub(instance.LaunchedAt) < anonymousGrace
	})
}

// end deletes the Nodes first: after a crash it is the instance that brings the next sweep back.
func (r *Reconciler) end(ctx context.Context, instance *cloud.Instance) error {
	nodes, err := index.NodesWith(ctx, r.Client, instance.ProviderID)
	if err != nil {
		return err
	}
	draining := false
	for _, node := range nodes {
		draining = draining || slices.Contains(node.Finalizers, karpv1.TerminationFinalizer)
		if node.DeletionTimestamp != nil {
			continue
		}
		if err := r.Client.Delete(ctx, node, client.Preconditions{UID: &node.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if draining {
		return nil // The Node may have pods. Termination drains it, and then ends the instance.
	}
	if err := r.Provider.Terminate(ctx, instance.ProviderID); err != nil && !errors.Is(err, cloud.ErrNotFound) {
		return err
	}
	r.Log.Info("ended an instance that has no NodeClaim", "provider-id", instance.ProviderID)
	return nil
}
