package aws

import (
	"encoding/base64"
	"errors"
	"maps"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/cloud/aws/resolve"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/model"
)

// resourceEnclaves, if a claim requests it, turns Nitro Enclaves on.
const resourceEnclaves = "eks.amazonaws.com/nip-slots"

// blueprint is all that goes into the launch templates of one request, but for what differs by type.
type blueprint struct {
	class *awsv1.EC2NodeClass
	claim *karpv1.NodeClaim
	// chosen are the labels picked for a claim that was made by hand.
	chosen map[string]string
}

// build is what differs by type. Types with the same build share a template.
type build struct {
	image         string
	maxPods, efas int64
}

func (b blueprint) buildFor(t *model.InstanceType) build {
	variant := build{image: resolve.ImageFor(b.class.Status.AMIs, t.Labels), maxPods: t.Capacity[corev1.ResourcePods]}
	if getsEFAs(b.claim, b.class) {
		variant.efas = t.Capacity[awsv1.ResourceEFA]
	}
	return variant
}

// getsEFAs reports whether a claim's instance is launched with its type's EFA interfaces. The class may be nil.
func getsEFAs(claim *karpv1.NodeClaim, class *awsv1.EC2NodeClass) bool {
	_, requested := claim.Spec.Resources.Requests[awsv1.ResourceEFA]
	return requested || class != nil && len(class.Spec.NetworkInterfaces) > 0
}

func (p *Provider) tagsFor(b blueprint) map[string]string {
	tags := map[string]string{}
	maps.Copy(tags, b.class.Spec.Tags)
	maps.Copy(tags, map[string]string{
		awsapi.TagClusterPrefix + p.options.ClusterName: awsapi.Owned, awsapi.TagClusterName: p.options.ClusterName,
		karpv1.LabelNodePool: b.claim.Labels[karpv1.LabelNodePool], awsv1.LabelNodeClass: b.class.Name,
	})
	return tags
}

// templateFor returns the content of the launch template for a choice.
func (p *Provider) templateFor(b blueprint, choice model.Choice, variant build) (*ec2types.RequestLaunchTemplateData, error) {
	cluster, spec := p.cluster.Load(), b.class.Spec
	if cluster.ServiceCIDR == "" && b.class.Family() == awsv1.AMIFamilyAL2023 {
		return nil, errors.New("AL2023 needs the cluster's service CIDR, which EKS has not told yet")
	}
	request := bootstrap.RequestFor(b.claim, b.class, choice)
	request.Cluster = cluster.Cluster
	maps.Copy(request.Labels, b.chosen)
	userData, err := bootstrap.Render(request)
	if err != nil {
		return nil, err
	}
	for _, warning := range userData.Warnings {
		p.Recorder.Publish(b.class, event.Event{Warning: true, Reason: "UserDataWarning", Message: warning.String(), Quiet: time.Hour})
	}
	tags := awsapi.Tags(p.tagsFor(b))
	data := &ec2types.RequestLaunchTemplateData{
		ImageId:             &variant.image,
		IamInstanceProfile:  &ec2types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: &b.class.Status.InstanceProfile},
		BlockDeviceMappings: disksOf(b.class),
		NetworkInterfaces:   interfacesOf(b.class, variant.efas, cluster.isIPv6()),
		MetadataOptions:     metadataOptionsOf(spec.MetadataOptions, p.AWS.Region),
		Monitoring:          &ec2types.LaunchTemplatesMonitoringRequest{Enabled: new(aws.ToBool(spec.DetailedMonitoring))},
		TagSpecifications:   []ec2types.LaunchTemplateTagSpecificationRequest{{ResourceType: ec2types.ResourceTypeNetworkInterface, Tags: tags}},
	}
	if len(userData.Data) > 0 {
		data.UserData = new(base64.StdEncoding.EncodeToString(userData.Data))
	}
	if spec.CPUOptions != nil && spec.CPUOptions.NestedVirtualization != "" {
		data.CpuOptions = &ec2types.LaunchTemplateCpuOptionsRequest{NestedVirtualization: ec2types.NestedVirtualizationSpecification(spec.CPUOptions.NestedVirtualization)}
	}
	if _, ok := b.claim.Spec.Resources.Requests[resourceEnclaves]; ok {
		data.EnclaveOptions = &ec2types.LaunchTemplateEnclaveOptionsRequest{Enabled: new(true)}
	}
	if choice.Offering.CapacityType == karpv1.CapacityTypeSpot {
		data.TagSpecifications = append(data.TagSpecifications, ec2types.LaunchTemplateTagSpecificationRequest{ResourceType: ec2types.ResourceTypeSpotInstancesRequest, Tags: tags})
	}
	p.place(data, choice.Offering)
	return data, nil
}

// place sets the tenancy, the placement group and the reservation.
func (p *Provider) place(data *ec2types.RequestLaunchTemplateData, o *model.Offering) {
	data.Placement = &ec2types.LaunchTemplatePlacementRequest{Tenancy: ec2types.Tenancy(o.Labels[awsv1.LabelTenancy]), GroupId: unlessEmpty(o.Labels[awsv1.LabelPlacementGroupID])}
	if partition, err := strconv.ParseInt(o.Labels[awsv1.LabelPartition], 10, 32); err == nil {
		data.Placement.PartitionNumber = new(int32(partition))
	}
	if !p.options.ReservedCapacity {
		return
	}
	// An open reservation that some other launch took by accident would be missing from a plan that counts on it.
	data.CapacityReservationSpecification = &ec2types.LaunchTemplateCapacityReservationSpecificationRequest{CapacityReservationPreference: ec2types.CapacityReservationPreferenceNone}
	if o.Reservation == nil {
		return
	}
	data.CapacityReservationSpecification = &ec2types.LaunchTemplateCapacityReservationSpecificationRequest{
		CapacityReservationPreference: ec2types.CapacityReservationPreferenceCapacityReservationsOnly,
		CapacityReservationTarget:     &ec2types.CapacityReservationTarget{CapacityReservationId: &o.Reservation.ID},
	}
	switch fleetMarket(o.Labels) {
	case ec2types.DefaultTargetCapacityTypeCapacityBlock:
		data.InstanceMarketOptions = &ec2types.LaunchTemplateInstanceMarketOptionsRequest{MarketType: ec2types.MarketTypeCapacityBlock}
	case ec2types.DefaultTargetCapacityTypeReservedCapacity:
		data.InstanceMarketOptions = &ec2types.LaunchTemplateInstanceMarketOptionsRequest{MarketType: ec2types.MarketTypeInterruptibleCapacityReservation}
	}
}
