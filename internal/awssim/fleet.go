package awssim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

const (
	maxTemplateConfigs = 50
	maxToken           = 64
	spreadPerZone      = 7
)

// fleet is a request and its answer, kept by its token.
type fleet struct {
	in  *ec2.CreateFleetInput
	out ec2.CreateFleetOutput
}

// option is an instance that a request could launch.
type option struct {
	*Instance
	sent *ec2types.LaunchTemplateAndOverridesResponse
	rank float64
}

func dryRunPassed() error {
	return &apiError{http.StatusPreconditionFailed, "DryRunOperation", "Request would have succeeded, but DryRun flag is set."}
}

func (s *Server) runInstances(in *ec2.RunInstancesInput) (out ec2.RunInstancesOutput, err error) {
	if in.LaunchTemplate == nil || !aws.ToBool(in.DryRun) {
		return out, refuse("Unsupported", "Only dry runs from a launch template are simulated.")
	}
	if _, err := s.launchable(in.LaunchTemplate.LaunchTemplateName, in.TagSpecifications); err != nil {
		return out, err
	}
	return out, dryRunPassed()
}

func (s *Server) createFleet(in *ec2.CreateFleetInput) (out ec2.CreateFleetOutput, err error) {
	token := aws.ToString(in.ClientToken)
	if earlier, ok := s.fleets[token]; ok && reflect.DeepEqual(earlier.in, in) {
		return earlier.out, nil
	} else if ok {
		return out, refuse("IdempotentParameterMismatch", "The token was used with other parameters.")
	}
	capacity := in.TargetCapacitySpecification
	if in.Type != ec2types.FleetTypeInstant || capacity == nil || aws.ToInt32(capacity.TotalTargetCapacity) != 1 || len(token) > maxToken ||
		len(in.LaunchTemplateConfigs) == 0 || len(in.LaunchTemplateConfigs) > maxTemplateConfigs {
		return out, refuse("InvalidParameterValue", "Only instant fleets of one instance are simulated, with up to %d templates and a token of up to %d characters.", maxTemplateConfigs, maxToken)
	}
	options, err := s.optionsOf(in)
	if err != nil {
		return out, err
	}
	if aws.ToBool(in.DryRun) {
		return out, dryRunPassed()
	}
	out.FleetId = new(s.newID("fleet"))
	for _, o := range options {
		lifecycle := ec2types.InstanceLifecycle(o.Market)
		if code, message := s.obstacle(o.Instance); code != "" {
			out.Errors = append(out.Errors, ec2types.CreateFleetError{
				ErrorCode:                  &code,
				ErrorMessage:               &message,
				Lifecycle:                  lifecycle,
				LaunchTemplateAndOverrides: o.sent,
			})
			continue
		}
		s.launch(o.Instance)
		out.Instances = []ec2types.CreateFleetInstance{{
			InstanceIds:                []string{o.ID},
			InstanceType:               ec2types.InstanceType(o.Type),
			Lifecycle:                  lifecycle,
			LaunchTemplateAndOverrides: o.sent,
		}}
		break
	}
	if token != "" {
		s.fleets[token] = fleet{in, out}
	}
	return out, nil
}

// optionsOf returns a request's overrides in the order in which its strategy tries them.
func (s *Server) optionsOf(in *ec2.CreateFleetInput) (options []option, err error) {
	if _, err := s.tagsToCreate(in.TagSpecifications, ec2types.ResourceTypeFleet); err != nil {
		return nil, err
	}
	prioritized := in.OnDemandOptions != nil && in.OnDemandOptions.AllocationStrategy == ec2types.FleetOnDemandAllocationStrategyPrioritized ||
		in.SpotOptions != nil && in.SpotOptions.AllocationStrategy == ec2types.SpotAllocationStrategyCapacityOptimizedPrioritized
	images := s.images()
	for _, config := range in.LaunchTemplateConfigs {
		if config.LaunchTemplateSpecification == nil {
			return nil, refuse("MissingParameter", "A launch template is required.")
		}
		t, err := s.launchable(config.LaunchTemplateSpecification.LaunchTemplateName, in.TagSpecifications)
		if err != nil {
			return nil, err
		}
		tags, _ := s.tagsToCreate(in.TagSpecifications, ec2types.ResourceTypeInstance) // launchable has checked them.
		for _, override := range config.Overrides {
			instance := &Instance{
				Type:     string(override.InstanceType),
				Subnet:   aws.ToString(override.SubnetId),
				Image:    aws.ToString(cmp.Or(override.ImageId, t.data.ImageId)),
				Market:   string(in.TargetCapacitySpecification.DefaultTargetCapacityType),
				Tags:     tags,
				Template: t.data,
				UserData: t.userData,
			}
			if err := s.complete(instance, images); err != nil {
				return nil, err
			}
			o := option{instance, &ec2types.LaunchTemplateAndOverridesResponse{
				LaunchTemplateSpecification: &ec2types.FleetLaunchTemplateSpecification{LaunchTemplateId: t.LaunchTemplateId, Version: new("1")},
				Overrides: &ec2types.FleetLaunchTemplateOverrides{
					InstanceType: override.InstanceType,
					SubnetId:     override.SubnetId,
					ImageId:      override.ImageId,
				},
			}, priceOf(s.typeNamed(instance.Type), false, false).Dollars()}
			if prioritized {
				o.rank = aws.ToFloat64(override.Priority)
			}
			options = append(options, o)
		}
	}
	// Ties go round the zones.
	turn := func(o option) int { return (slices.Index(zones(), o.Zone) + len(s.instances)) % len(zones()) }
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Or(cmp.Compare(a.rank, b.rank), turn(a)-turn(b)) })
	return options, nil
}

// complete fills in what follows from an instance's subnet and template.
func (s *Server) complete(instance *Instance, images []Image) error {
	t := s.typeNamed(instance.Type)
	subnet := slices.IndexFunc(s.account.Subnets, func(subnet Subnet) bool { return subnet.ID == instance.Subnet })
	image := slices.IndexFunc(images, func(image Image) bool { return image.ID == instance.Image })
	switch {
	case t == nil:
		return refuse("InvalidParameterValue", "The instance type %s does not exist.", instance.Type)
	case subnet < 0:
		return refuse("InvalidSubnetID.NotFound", "The subnet ID '%s' does not exist", instance.Subnet)
	case image < 0:
		return refuse("InvalidAMIID.NotFound", "The image id '[%s]' does not exist", instance.Image)
	case images[image].architecture() != architectureOf(t):
		return refuse("InvalidParameterValue", "The architecture of %s does not match that of %s.", instance.Type, instance.Image)
	}
	instance.Zone = s.account.Subnets[subnet].Zone
	if wanted := instance.Template.CapacityReservationSpecification; wanted != nil && wanted.CapacityReservationTarget != nil {
		instance.Reservation = aws.ToString(wanted.CapacityReservationTarget.CapacityReservationId)
	}
	if placement := instance.Template.Placement; placement != nil {
		instance.Tenancy, instance.Group, instance.Partition = string(placement.Tenancy), aws.ToString(placement.GroupId), aws.ToInt32(placement.PartitionNumber)
	}
	return nil
}

func (s *Server) groupOf(instance *Instance) PlacementGroup {
	if i := slices.IndexFunc(s.account.PlacementGroups, func(g PlacementGroup) bool { return g.ID == instance.Group }); i >= 0 {
		return s.account.PlacementGroups[i]
	}
	return PlacementGroup{}
}

// obstacle returns why an instance cannot be had just now.
func (s *Server) obstacle(wanted *Instance) (code, message string) {
	subnet := s.account.Subnets[slices.IndexFunc(s.account.Subnets, func(subnet Subnet) bool { return subnet.ID == wanted.Subnet })]
	if s.freeAddresses(subnet) <= 0 {
		return "InsufficientFreeAddressesInSubnet", "There are not enough free addresses in subnet '" + subnet.ID + "'."
	}
	if wanted.Reservation != "" {
		r, ok := s.reservation(wanted.Reservation)
		if r.CapacityBlock != (wanted.Market == "capacity-block") || r.Interruptible != (wanted.Market == "reserved-capacity") {
			return "InvalidParameterCombination", "The market type does not match the reservation."
		}
		if !ok || r.InstanceType != wanted.Type || r.Zone != wanted.Zone || s.freePlaces(r) == 0 {
			return "ReservationCapacityExceeded", "The requested reservation does not have sufficient capacity."
		}
		return "", ""
	}
	used := vCPUs(s.typeNamed(wanted.Type))
	for _, other := range s.instances {
		if s.account.VCPUQuota > 0 && other.Ended.IsZero() && other.Market == wanted.Market {
			used += vCPUs(s.typeNamed(other.Type))
		}
	}
	switch over := s.account.VCPUQuota > 0 && used > s.account.VCPUQuota; {
	case over && wanted.Market == "spot":
		return "MaxSpotInstanceCountExceeded", "Max spot instance count exceeded"
	case over:
		return "VcpuLimitExceeded", fmt.Sprintf("You have requested more vCPU capacity than your current vCPU limit of %d allows.", s.account.VCPUQuota)
	case s.groupOf(wanted).Strategy == "spread" && s.count(func(i *Instance) bool { return i.Group == wanted.Group && i.Zone == wanted.Zone }) >= spreadPerZone:
		return "InsufficientInstanceCapacity", "You've reached the limit of instances in this spread placement group."
	case slices.ContainsFunc(s.account.SoldOut, func(pattern string) bool { return like(pattern, wanted.Type+"/"+wanted.Zone+"/"+wanted.Market) }):
		return "InsufficientInstanceCapacity", "We currently do not have sufficient " + wanted.Type + " capacity in " + wanted.Zone + "."
	default:
		return "", ""
	}
}

func (s *Server) launch(instance *Instance) {
	instance.ID, instance.Launched, instance.Tags = s.newID("i"), time.Now(), maps.Clone(instance.Tags)
	if group := s.groupOf(instance); group.Partitions > 0 && instance.Partition == 0 {
		instance.Partition = 1 + int32(len(s.instances))%group.Partitions
	}
	s.instances = append(s.instances, instance)
	s.log.Info("launched", "instance", instance.ID, "type", instance.Type, "zone", instance.Zone, "market", instance.Market, "image", instance.Image)
}
