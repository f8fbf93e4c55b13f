// Package sim is a cloud that exists only in the cluster's API. Its instances
// are ConfigMaps, so that they outlive the controller, and their Nodes have no
// machine behind them: the sandbox or KWOK plays the kubelet.
package sim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/model"
)

// Namespace holds the instances.
const Namespace = "tenon-sim"

// DefaultBootDelay is the usual time from a launch until the Node appears.
const DefaultBootDelay = 2 * time.Second

// Provider is the simulated cloud. Its Nodes appear only while SetupWithManager's controllers run.
type Provider struct {
	Client client.Client
	// Reader bypasses the cache.
	Reader   client.Reader
	Types    *catalog.Catalog
	Clock    clock.Clock
	Recorder *event.Recorder
	// BootDelay applies where neither the claim nor its class sets one.
	BootDelay time.Duration
	// Kinds are the node class kinds served; see InstalledKinds.
	Kinds   []schema.GroupVersionKind
	Overlay cloud.Overlay
}

var _ interface {
	cloud.Provider
	cloud.Drifter
} = (*Provider)(nil)

// NodeClassKinds implements cloud.Provider.
func (p *Provider) NodeClassKinds() []schema.GroupVersionKind { return p.Kinds }

// Catalog implements cloud.Provider.
func (p *Provider) Catalog(ctx context.Context, ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
	class, err := readClass(ctx, p.Client, ref)
	if err != nil {
		return nil, err
	}
	if class == nil {
		return nil, fmt.Errorf("%w: %s %s does not exist", cloud.ErrClassNotReady, ref.Kind, ref.Name)
	}
	types, err := p.Types.InstanceTypes(ref, class)
	if err != nil { // The fault is the class's own, and must not stop other classes' pools.
		return nil, fmt.Errorf("%w: %w", cloud.ErrClassNotReady, err)
	}
	return types, nil
}

// Launch implements cloud.Provider.
func (p *Provider) Launch(ctx context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	if existing, err := p.launched(ctx, claim); !errors.Is(err, cloud.ErrNotFound) {
		return existing, err
	}
	knobs, err := knobsOf(claim)
	if err != nil {
		return nil, err
	}
	m, err := p.design(ctx, claim, knobs)
	if err != nil {
		return nil, err
	}
	if err := p.create(ctx, m); errors.Is(err, errExists) {
		return p.launched(ctx, claim)
	} else if err != nil {
		return nil, err
	}
	if knobs.replyDelay > 0 {
		select {
		case <-p.Clock.After(knobs.replyDelay):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return m.instance(), nil
}

func (p *Provider) launched(ctx context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	m, err := p.load(ctx, serialOf(claim.UID))
	if err != nil {
		return nil, err
	}
	if m.ClaimUID != claim.UID {
		return nil, fmt.Errorf("%w: the instance's name is taken by another claim's", cloud.ErrNoCapacity)
	}
	return m.instance(), nil
}

// Get implements cloud.Provider.
func (p *Provider) Get(ctx context.Context, providerID string) (*cloud.Instance, error) {
	m, err := p.find(ctx, providerID)
	if err == nil {
		return m.instance(), nil
	}
	if !errors.Is(err, cloud.ErrNotFound) {
		return nil, err
	}
	node, err := p.findInherited(ctx, providerID)
	if err != nil {
		return nil, err
	}
	return inheritedInstance(node), nil
}

// List implements cloud.Provider.
func (p *Provider) List(ctx context.Context) ([]*cloud.Instance, error) {
	machines, err := p.loadAll(ctx)
	if err != nil {
		return nil, err
	}
	instances, err := p.listInherited(ctx)
	if err != nil {
		return nil, err
	}
	for _, m := range machines {
		instances = append(instances, m.instance())
	}
	return instances, nil
}

// Terminate implements cloud.Provider. A simulated instance ends at once.
func (p *Provider) Terminate(ctx context.Context, providerID string) error {
	m, err := p.find(ctx, providerID)
	switch {
	case errors.Is(err, cloud.ErrNotFound):
		err = p.endInherited(ctx, providerID)
	case err == nil:
		err = client.IgnoreNotFound(p.Client.Delete(ctx, m.stored))
	}
	if err != nil {
		return err
	}
	return cloud.ErrNotFound
}

// CheckCluster returns an error if any NodeClaim stands for a real machine. The
// simulated cloud would take over its pool and move its pods to Nodes that run nothing.
func CheckCluster(ctx context.Context, reader client.Reader) error {
	var claims karpv1.NodeClaimList
	if err := reader.List(ctx, &claims); err != nil {
		return fmt.Errorf("checking that the cluster has no real nodes: %w", err)
	}
	for i := range claims.Items {
		claim := &claims.Items[i]
		if _, simulated := nodeNameIn(claim.Status.ProviderID); claim.Status.ProviderID != "" && !simulated {
			return fmt.Errorf("refusing to simulate a cloud here: NodeClaim %s has the real provider ID %s; "+
				"check the kubeconfig, or use `tenon sandbox` for a cluster to try things on", claim.Name, claim.Status.ProviderID)
		}
	}
	return nil
}
