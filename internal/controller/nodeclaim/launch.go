package nodeclaim

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// launch gets the claim an instance, or returns how long to wait before trying again.
// The provider returns the same instance each time, so any write here may be lost.
func (r *Reconciler) launch(ctx context.Context, claim *karpv1.NodeClaim) (time.Duration, error) {
	instance, err := r.Provider.Launch(ctx, claim)
	switch _, busy := errors.AsType[*cloud.BusyError](err); {
	case busy:
		return 0, err
	case errors.Is(err, cloud.ErrNoCapacity):
		return 0, r.delete(ctx, claim, event.Event{Warning: true, Reason: "InsufficientCapacityError", Message: err.Error()})
	case errors.Is(err, cloud.ErrClassNotReady):
		return 0, r.delete(ctx, claim, event.Event{Warning: true, Reason: "NodeClassNotReady", Message: err.Error()})
	case err != nil:
		stored, reason := claim.DeepCopy(), lifecycle.ReasonLaunchFailed
		if failure, ok := errors.AsType[*cloud.LaunchError](err); ok {
			reason = failure.Reason
		}
		wait := lifecycle.FailLaunch(claim, reason, err, r.Clock.Now())
		r.Log.Warn("launch failed", "nodeclaim", claim.Name, "error", err, "retry-in", wait.Round(time.Second))
		return wait, client.IgnoreNotFound(r.storeStatus(ctx, stored, claim))
	}

	if err = r.storeLaunch(ctx, claim, instance); !apierrors.IsNotFound(err) {
		return 0, err
	}
	// The claim went while the cloud was answering, and nothing else knows of the instance.
	if err := r.Provider.Terminate(ctx, instance.ProviderID); err != nil && !errors.Is(err, cloud.ErrNotFound) {
		return 0, fmt.Errorf("ending the instance of the deleted NodeClaim %s: %w", claim.Name, err)
	}
	return 0, nil
}

// storeLaunch stores the labels first: whoever sees a provider ID takes the claim's labels for its Node's.
func (r *Reconciler) storeLaunch(ctx context.Context, claim *karpv1.NodeClaim, instance *cloud.Instance) error {
	if err := r.editMetadata(ctx, claim, func() { lifecycle.DescribeLaunch(claim, instance.Labels, instance.Price) }); err != nil {
		return err
	}
	stored, conditions := claim.DeepCopy(), lifecycle.ClaimConditions(claim)
	claim.Status.ProviderID, claim.Status.ImageID = instance.ProviderID, instance.ImageID
	claim.Status.Capacity, claim.Status.Allocatable = instance.Capacity.List(), instance.Allocatable.List()
	conditions.Set(lifecycle.True(karpv1.ConditionLaunched), r.Clock.Now())
	conditions.Set(lifecycle.Register(claim, nil, false).Condition, r.Clock.Now())
	return r.storeStatus(ctx, stored, claim)
}
