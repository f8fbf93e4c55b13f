// Package cloud is the contract between Tenon and whatever sells it machines.
package cloud

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// Errors that callers act on. Any other error means "unknown; try again".
var (
	// ErrNotFound means that the instance does not exist, or no longer does.
	ErrNotFound = errors.New("instance not found")
	// ErrNoCapacity means that nothing was launched because no offering was to be had. See CapacityError.
	ErrNoCapacity = errors.New("insufficient capacity")
	// ErrShownInCatalog goes with an ErrNoCapacity whose shortage the provider's own Catalog shows by now.
	ErrShownInCatalog = errors.New("left out of plans for now")
	// ErrClassNotReady means that the node class is missing or cannot be used yet.
	ErrClassNotReady = errors.New("node class is not ready")
)

// BusyError means that a launch is queued behind others, and is to be asked for again after a wait.
type BusyError struct {
	Wait time.Duration
}

func (e *BusyError) Error() string {
	return "the launch is queued for " + e.Wait.Round(time.Second).String()
}

// LaunchError is a failed launch that may be tried again, with a reason for the claim's condition.
type LaunchError struct {
	Reason string
	Err    error
}

func (e *LaunchError) Error() string { return e.Err.Error() }

func (e *LaunchError) Unwrap() error { return e.Err }

// Provider launches and ends instances. Every call is safe to repeat.
type Provider interface {
	// NodeClassKinds lists the node class kinds that the provider serves.
	NodeClassKinds() []schema.GroupVersionKind
	// Catalog returns what a node class can launch. The result is shared: do not change it.
	Catalog(ctx context.Context, class karpv1.NodeClassReference) ([]*model.InstanceType, error)
	// Launch returns the claim's instance, creating it if the claim's UID has none.
	// It may store annotations on the claim, and then brings the claim's metadata up to date.
	Launch(ctx context.Context, claim *karpv1.NodeClaim) (*Instance, error)
	// Get returns an instance or ErrNotFound.
	Get(ctx context.Context, providerID string) (*Instance, error)
	// List returns all of this cluster's instances, or an error: never a part of them.
	List(ctx context.Context) ([]*Instance, error)
	// Terminate starts to end an instance, and returns ErrNotFound once it is gone.
	Terminate(ctx context.Context, providerID string) error
}

// Instance is a machine that was launched for a claim.
type Instance struct {
	ProviderID string
	ClaimUID   types.UID
	LaunchedAt time.Time
	ImageID    string
	// Labels are those of the instance type and the offering.
	Labels map[string]string
	// Capacity and Allocatable are estimates, until the Node reports its own.
	Capacity    model.Resources
	Allocatable model.Resources
	Price       model.Price
	// Shortage is set by a launch that fell back, and names the offerings that it passed over.
	Shortage *CapacityError
}

// Serves reports whether the provider handles this kind of node class. Pools
// and claims of any other kind belong to another controller.
func Serves(provider Provider, class karpv1.NodeClassReference) bool {
	for _, kind := range provider.NodeClassKinds() {
		if kind.Group == class.Group && kind.Kind == class.Kind {
			return true
		}
	}
	return false
}

// Drifter is a Provider whose instances can fall behind their node class.
type Drifter interface {
	// Drift returns the reason why a launched claim's instance is not what its class would launch now, or "".
	Drift(ctx context.Context, claim *karpv1.NodeClaim) (string, error)
}

// Drift asks the provider, if it is a Drifter.
func Drift(ctx context.Context, provider Provider, claim *karpv1.NodeClaim) (string, error) {
	if drifter, ok := provider.(Drifter); ok {
		return drifter.Drift(ctx, claim)
	}
	return "", nil
}

// Finder is a Provider that can look for a claim's instance without listing all.
type Finder interface {
	// Find returns the instance of a launch that was cut off, or ErrNotFound once it is certain that there is none.
	Find(ctx context.Context, claim *karpv1.NodeClaim) (*Instance, error)
}

// Find asks the provider if it is a Finder, and otherwise goes through its instances.
func Find(ctx context.Context, provider Provider, claim *karpv1.NodeClaim) (*Instance, error) {
	if finder, ok := provider.(Finder); ok {
		return finder.Find(ctx, claim)
	}
	instances, err := provider.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, instance := range instances {
		if instance.ClaimUID == claim.UID {
			return instance, nil
		}
	}
	return nil, ErrNotFound
}
