package aws

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/model"
)

// request gives the same bytes on the wire each time.
func (a *attempt) request(claim *karpv1.NodeClaim) *ec2.CreateFleetInput {
	market := fleetMarket(a.Labels)
	input := &ec2.CreateFleetInput{
		Type:                        ec2types.FleetTypeInstant,
		ClientToken:                 new(fmt.Sprint(claim.UID, "-", a.Number)),
		Context:                     a.Context,
		TargetCapacitySpecification: &ec2types.TargetCapacitySpecificationRequest{TotalTargetCapacity: aws.Int32(1), DefaultTargetCapacityType: market},
		LaunchTemplateConfigs:       a.templateConfigs(),
	}
	a.setStrategy(input, market)
	ofInstance := map[string]string{tagClaimUID: string(claim.UID)}
	maps.Copy(ofInstance, a.Tags)
	input.TagSpecifications = []ec2types.TagSpecification{
		{ResourceType: ec2types.ResourceTypeInstance, Tags: awsapi.Tags(ofInstance)},
		{ResourceType: ec2types.ResourceTypeVolume, Tags: awsapi.Tags(a.Tags)},
		{ResourceType: ec2types.ResourceTypeFleet, Tags: awsapi.Tags(a.Tags)},
	}
	return input
}

// setStrategy tells EC2 how to choose among the offerings.
func (a *attempt) setStrategy(input *ec2.CreateFleetInput, market ec2types.DefaultTargetCapacityType) {
	switch {
	case market == ec2types.DefaultTargetCapacityTypeSpot && a.Prioritized:
		input.SpotOptions = &ec2types.SpotOptionsRequest{AllocationStrategy: ec2types.SpotAllocationStrategyCapacityOptimizedPrioritized}
	case market == ec2types.DefaultTargetCapacityTypeSpot:
		input.SpotOptions = &ec2types.SpotOptionsRequest{AllocationStrategy: ec2types.SpotAllocationStrategyPriceCapacityOptimized}
	case market == ec2types.DefaultTargetCapacityTypeReservedCapacity:
		input.ReservedCapacityOptions = &ec2types.ReservedCapacityOptionsRequest{ReservationTypes: []ec2types.FleetReservationType{ec2types.FleetReservationTypeInterruptibleCapacityReservation}}
	case market == ec2types.DefaultTargetCapacityTypeOnDemand && a.Prioritized:
		input.OnDemandOptions = &ec2types.OnDemandOptionsRequest{AllocationStrategy: ec2types.FleetOnDemandAllocationStrategyPrioritized}
	case market == ec2types.DefaultTargetCapacityTypeOnDemand:
		input.OnDemandOptions = &ec2types.OnDemandOptionsRequest{AllocationStrategy: ec2types.FleetOnDemandAllocationStrategyLowestPrice}
	}
}

// templateConfigs has one override for each type and zone.
func (a *attempt) templateConfigs() (configs []ec2types.FleetLaunchTemplateConfigRequest) {
	ranked := a.prices() // EC2 takes whole numbers as priorities.
	for _, template := range a.Templates {
		config := ec2types.FleetLaunchTemplateConfigRequest{
			LaunchTemplateSpecification: &ec2types.FleetLaunchTemplateSpecificationRequest{LaunchTemplateName: &template.Name, Version: new("$Latest")},
		}
		for _, name := range slices.Sorted(maps.Keys(template.Prices)) {
			for _, zone := range slices.Sorted(maps.Keys(template.Prices[name])) {
				config.Overrides = append(config.Overrides, ec2types.FleetLaunchTemplateOverridesRequest{
					InstanceType: ec2types.InstanceType(name), AvailabilityZone: &zone, SubnetId: new(a.Subnets[zone]),
					ImageId: &template.Image, Priority: new(float64(slices.Index(ranked, template.Prices[name][zone]))),
				})
			}
		}
		configs = append(configs, config)
	}
	return configs
}

// prices returns each once, lowest first.
func (a *attempt) prices() (prices []model.Price) {
	for _, template := range a.Templates {
		for _, zones := range template.Prices {
			prices = slices.AppendSeq(prices, maps.Values(zones))
		}
	}
	slices.Sort(prices)
	return slices.Compact(prices)
}

// fleetMarket is what CreateFleet calls the capacity of an offering with these labels.
func fleetMarket(labels map[string]string) ec2types.DefaultTargetCapacityType {
	switch {
	case labels[karpv1.LabelCapacityType] == karpv1.CapacityTypeSpot:
		return ec2types.DefaultTargetCapacityTypeSpot
	case labels[awsv1.LabelReservationType] == awsv1.ReservationTypeCapacityBlock:
		return ec2types.DefaultTargetCapacityTypeCapacityBlock
	case labels[awsv1.LabelReservationInterruptible] == "true":
		return ec2types.DefaultTargetCapacityTypeReservedCapacity
	default:
		return ec2types.DefaultTargetCapacityTypeOnDemand
	}
}
