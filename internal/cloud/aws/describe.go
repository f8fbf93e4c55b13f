package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/model"
)

// typeFinder returns a type as a class runs it. An instance outlives its class, so it falls back on the defaults.
type typeFinder func(class, name string) *model.InstanceType

func (p *Provider) typeFinder(ctx context.Context) typeFinder {
	byClass := map[string][]*model.InstanceType{}
	return func(class, name string) *model.InstanceType {
		if _, asked := byClass[class]; !asked {
			byClass[class] = nil
			if object, err := readClass(ctx, p.Client, class); err == nil {
				byClass[class], _ = p.typesOf(ctx, object)
			}
		}
		if i := slices.IndexFunc(byClass[class], func(t *model.InstanceType) bool { return t.Name == name }); i >= 0 {
			return byClass[class][i]
		}
		if stocked, ok := p.inventory.Stock().Type(name); ok {
			return stocked.InstanceType
		}
		return &model.InstanceType{Name: name, Labels: map[string]string{corev1.LabelInstanceTypeStable: name}}
	}
}

// describeLaunch goes by the fleet's answer, since EC2 may not describe the instance for a while.
func (p *Provider) describeLaunch(ctx context.Context, claim *karpv1.NodeClaim, a *attempt, launched ec2types.CreateFleetInstance) (*cloud.Instance, error) {
	name, zone := string(launched.InstanceType), aws.ToString(launched.AvailabilityZone)
	if sent := launched.LaunchTemplateAndOverrides; sent != nil && sent.Overrides != nil {
		name, zone = cmp.Or(name, string(sent.Overrides.InstanceType)), cmp.Or(zone, a.zoneOf(sent.Overrides))
	}
	i := slices.IndexFunc(a.Templates, func(t attemptTemplate) bool { _, ok := t.Prices[name][zone]; return ok })
	if i < 0 {
		found, err := p.findLaunched(ctx, claim)
		if found == nil && err == nil {
			err = fmt.Errorf("EC2 launched %s, and has yet to say where", launched.InstanceIds[0])
		}
		return found, err
	}
	t := p.typeFinder(ctx)(claim.Spec.NodeClassRef.Name, name)
	overlaid, err := p.Overlay.Apply(ctx, claim, []*model.InstanceType{t})
	if err != nil {
		return nil, err
	}
	t = overlaid[0]
	p.subnets.spend(a.Subnets[zone], t.Capacity[corev1.ResourcePods])

	instance := &cloud.Instance{
		ProviderID: providerID(zone, launched.InstanceIds[0]),
		ClaimUID:   claim.UID,
		LaunchedAt: a.At,
		ImageID:    a.Templates[i].Image,
	}
	labels := maps.Clone(a.Labels)
	labels[corev1.LabelTopologyZone] = zone
	class, _ := readClass(ctx, p.Client, claim.Spec.NodeClassRef.Name) // An instance outlives its class.
	fillIn(instance, t, labels, getsEFAs(claim, class))
	instance.Price = a.Templates[i].Prices[name][zone]
	return instance, nil
}

func (p *Provider) describeInstance(found *ec2types.Instance, find typeFinder) *cloud.Instance {
	tags, zone := awsapi.TagMap(found.Tags), aws.ToString(found.Placement.AvailabilityZone)
	instance := &cloud.Instance{
		ProviderID: providerID(zone, aws.ToString(found.InstanceId)), ClaimUID: types.UID(tags[tagClaimUID]),
		LaunchedAt: aws.ToTime(found.LaunchTime), ImageID: aws.ToString(found.ImageId),
	}
	labels := map[string]string{
		corev1.LabelTopologyZone: zone, karpv1.LabelCapacityType: karpv1.CapacityTypeOnDemand,
		awsv1.LabelTenancy: string(cmp.Or(found.Placement.Tenancy, ec2types.TenancyDefault)),
	}
	if found.InstanceLifecycle == ec2types.InstanceLifecycleTypeSpot {
		labels[karpv1.LabelCapacityType] = karpv1.CapacityTypeSpot
	} else if id := aws.ToString(found.CapacityReservationId); id != "" && p.options.ReservedCapacity {
		labels[karpv1.LabelCapacityType], labels[awsv1.LabelReservationID] = karpv1.CapacityTypeReserved, id
	}
	if partition := partitionOf(found); partition != "" {
		labels[awsv1.LabelPartition] = partition
	}
	hasEFA := slices.ContainsFunc(found.NetworkInterfaces, func(nic ec2types.InstanceNetworkInterface) bool {
		return slices.Contains([]string{"efa", string(awsv1.InterfaceTypeEFAOnly)}, aws.ToString(nic.InterfaceType))
	})
	fillIn(instance, find(tags[awsv1.LabelNodeClass], string(found.InstanceType)), labels, hasEFA)
	return instance
}

func partitionOf(instance *ec2types.Instance) string {
	if n := aws.ToInt32(instance.Placement.PartitionNumber); n > 0 {
		return strconv.Itoa(int(n))
	}
	return ""
}

// fillIn describes an instance by its type, and by the first offering that agrees with what is known of it.
func fillIn(instance *cloud.Instance, t *model.InstanceType, known map[string]string, hasEFA bool) {
	instance.Labels = maps.Clone(t.Labels)
	for _, o := range t.Offerings {
		if agrees(o, known) {
			maps.Copy(instance.Labels, o.Labels)
			instance.Price = o.Price
			break
		}
	}
	maps.Copy(instance.Labels, known)
	instance.Capacity, instance.Allocatable = maps.Clone(t.Capacity), maps.Clone(t.Allocatable)
	if !hasEFA {
		delete(instance.Capacity, awsv1.ResourceEFA)
		delete(instance.Allocatable, awsv1.ResourceEFA)
	}
}

// agrees reports whether none of an offering's labels contradicts a known one.
func agrees(o model.Offering, known map[string]string) bool {
	for key, value := range known {
		if own := o.Labels[key]; own != "" && own != value {
			return false
		}
	}
	return true
}
