package aws

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/lifecycle"
)

// visibleWithin is how long EC2 is given to show a new instance. Until then "not found" does not mean gone.
const visibleWithin = 2 * time.Minute

// Get implements cloud.Provider.
func (p *Provider) Get(ctx context.Context, providerID string) (*cloud.Instance, error) {
	instance, err := p.owned(ctx, providerID)
	if err != nil {
		return nil, err
	}
	return p.describeInstance(instance, p.typeFinder(ctx)), nil
}

// List implements cloud.Provider.
func (p *Provider) List(ctx context.Context) ([]*cloud.Instance, error) {
	listing, err := p.instances.list(ctx)
	if err != nil {
		return nil, err
	}
	var all []*cloud.Instance
	find := p.typeFinder(ctx)
	for _, id := range slices.Sorted(maps.Keys(listing)) {
		all = append(all, p.describeInstance(listing[id], find))
	}
	return all, nil
}

// Terminate implements cloud.Provider.
func (p *Provider) Terminate(ctx context.Context, providerID string) error {
	instance, err := p.owned(ctx, providerID)
	if err != nil || hasState(instance, ec2types.InstanceStateNameShuttingDown) {
		return err
	}
	if zone := aws.ToString(instance.Placement.AvailabilityZoneId); p.shortages.isShifted(zone) {
		return fmt.Errorf("%s stays while traffic is shifted away from its zone", *instance.InstanceId)
	}
	_, err = p.instances.terminating.Do(ctx, aws.ToString(instance.Placement.AvailabilityZone), *instance.InstanceId)
	if awsapi.IsNotFound(err) {
		return nil
	}
	return err
}

// owned returns an instance of this cluster's that has not ended.
func (p *Provider) owned(ctx context.Context, providerID string) (*ec2types.Instance, error) {
	id := InstanceID(providerID)
	if id == "" {
		return nil, fmt.Errorf("%q is not the provider ID of an EC2 instance", providerID)
	}
	switch instance, err := p.instances.get(ctx, providerID); {
	case err != nil:
		return nil, err
	case instance == nil:
		return nil, p.absence(ctx, providerID)
	case hasState(instance, ec2types.InstanceStateNameTerminated):
		return nil, cloud.ErrNotFound
	case !p.instances.owns(instance):
		return nil, fmt.Errorf("%s is left alone, as it lacks the tags %s=%s, %s and %s", id, awsapi.TagClusterName, p.options.ClusterName, karpv1.LabelNodePool, awsv1.LabelNodeClass)
	default:
		return instance, nil
	}
}

// absence says what it means that EC2 does not know an instance.
func (p *Provider) absence(ctx context.Context, providerID string) error {
	var claims karpv1.NodeClaimList
	if err := p.Client.List(ctx, &claims, client.MatchingFields{index.ClaimProviderID: providerID}); err != nil {
		return err
	}
	for i := range claims.Items {
		launched := lifecycle.ClaimConditions(&claims.Items[i]).Get(karpv1.ConditionLaunched)
		if launched != nil && p.Clock.Since(launched.LastTransitionTime.Time) < visibleWithin {
			return fmt.Errorf("EC2 does not show the new instance %s yet", InstanceID(providerID))
		}
	}
	return cloud.ErrNotFound
}

// Find implements cloud.Finder.
func (p *Provider) Find(ctx context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	a, err := attemptOf(claim)
	if err != nil { // An attempt that cannot be read may have launched something.
		a = &attempt{}
	}
	if a.Spent {
		return nil, cloud.ErrNotFound
	}
	if found, err := p.findLaunched(ctx, claim); found != nil || err != nil {
		return found, err
	}
	if p.mayYetShow(claim, a) {
		return nil, errors.New("EC2 may not show it yet")
	}
	return nil, cloud.ErrNotFound
}

// findLaunched returns the instance that is tagged as a claim's, or nil.
func (p *Provider) findLaunched(ctx context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	found, err := p.instances.list(ctx, awsapi.Filter("tag:"+tagClaimUID, string(claim.UID)))
	for _, instance := range found {
		return p.describeInstance(instance, p.typeFinder(ctx)), nil
	}
	return nil, err
}
