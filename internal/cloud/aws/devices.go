package aws

import (
	"math"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/api/resource"

	awsv1 "tenon.sh/tenon/api/aws/v1"
)

const gibibyte = 1 << 30

func disksOf(class *awsv1.EC2NodeClass) (disks []ec2types.LaunchTemplateBlockDeviceMappingRequest) {
	mappings := class.Spec.BlockDeviceMappings
	if len(mappings) == 0 {
		mappings = defaultDisks(class.Family())
	}
	for _, mapping := range mappings {
		ebs := mapping.EBS
		if ebs == nil { // Karpenter's CRD admits this, and validation tells of it.
			continue
		}
		disk := &ec2types.LaunchTemplateEbsBlockDeviceRequest{
			DeleteOnTermination: ebs.DeleteOnTermination, Encrypted: ebs.Encrypted, Iops: narrow(ebs.IOPS), Throughput: narrow(ebs.Throughput),
			KmsKeyId: unlessEmpty(ebs.KMSKeyID), SnapshotId: unlessEmpty(ebs.SnapshotID),
			VolumeType: ec2types.VolumeType(ebs.VolumeType), VolumeInitializationRate: ebs.VolumeInitializationRate,
		}
		if ebs.VolumeSize != nil {
			disk.VolumeSize = narrow(new((ebs.VolumeSize.Value() + gibibyte - 1) / gibibyte))
		}
		disks = append(disks, ec2types.LaunchTemplateBlockDeviceMappingRequest{DeviceName: &mapping.DeviceName, Ebs: disk})
	}
	return disks
}

func defaultDisks(family awsv1.AMIFamily) []awsv1.BlockDeviceMapping {
	disk := func(device string, gibibytes int64) awsv1.BlockDeviceMapping {
		return awsv1.BlockDeviceMapping{DeviceName: device, EBS: &awsv1.BlockDevice{
			Encrypted:  new(true),
			VolumeType: string(ec2types.VolumeTypeGp3),
			VolumeSize: resource.NewQuantity(gibibytes*gibibyte, resource.BinarySI),
		}}
	}
	switch {
	case family == awsv1.AMIFamilyCustom:
		return nil
	case family == awsv1.AMIFamilyBottlerocket:
		return []awsv1.BlockDeviceMapping{disk("/dev/xvda", 4), disk("/dev/xvdb", 20)}
	case family.IsWindows():
		return []awsv1.BlockDeviceMapping{disk("/dev/sda1", 50)}
	default:
		return []awsv1.BlockDeviceMapping{disk("/dev/xvda", 20)}
	}
}

func interfacesOf(class *awsv1.EC2NodeClass, efas int64, ipv6 bool) (interfaces []ec2types.LaunchTemplateInstanceNetworkInterfaceSpecificationRequest) {
	spec, wanted := class.Spec, class.Spec.NetworkInterfaces
	if len(wanted) == 0 {
		for card := range int32(efas) {
			wanted = append(wanted, awsv1.NetworkInterface{NetworkCardIndex: card, DeviceIndex: min(card, 1), InterfaceType: "efa"})
		}
	}
	if len(wanted) == 0 {
		wanted = []awsv1.NetworkInterface{{}}
	}
	for _, nic := range wanted {
		request := ec2types.LaunchTemplateInstanceNetworkInterfaceSpecificationRequest{
			NetworkCardIndex: &nic.NetworkCardIndex,
			DeviceIndex:      &nic.DeviceIndex,
			InterfaceType:    unlessEmpty(string(nic.InterfaceType)),
			Groups:           groupIDs(class),
		}
		if nic.InterfaceType != awsv1.InterfaceTypeEFAOnly { // That kind has no addresses.
			setAddresses(&request, spec, ipv6)
		}
		interfaces = append(interfaces, request)
	}
	return interfaces
}

func groupIDs(class *awsv1.EC2NodeClass) (ids []string) {
	for _, group := range class.Status.SecurityGroups {
		ids = append(ids, group.ID)
	}
	return ids
}

func setAddresses(request *ec2types.LaunchTemplateInstanceNetworkInterfaceSpecificationRequest, spec awsv1.EC2NodeClassSpec, ipv6 bool) {
	primary := *request.NetworkCardIndex == 0 && *request.DeviceIndex == 0
	if primary {
		request.AssociatePublicIpAddress = spec.AssociatePublicIPAddress
	}
	if ipv6 {
		request.Ipv6PrefixCount, request.Ipv6AddressCount = spec.IPPrefixCount, aws.Int32(1)
	} else {
		request.Ipv4PrefixCount = spec.IPPrefixCount
	}
	if ipv6 && primary {
		request.PrimaryIpv6 = new(true)
	}
	if tracking := spec.ConnectionTracking; tracking != nil {
		request.ConnectionTrackingSpecification = &ec2types.ConnectionTrackingSpecificationRequest{
			TcpEstablishedTimeout: tracking.TCPEstablishedTimeout, UdpStreamTimeout: tracking.UDPStreamTimeout, UdpTimeout: tracking.UDPTimeout,
		}
	}
}

func metadataOptionsOf(options *awsv1.MetadataOptions, region string) *ec2types.LaunchTemplateInstanceMetadataOptionsRequest {
	if options == nil {
		options = &awsv1.MetadataOptions{
			HTTPEndpoint:            "enabled",
			HTTPProtocolIPv6:        "disabled",
			HTTPPutResponseHopLimit: aws.Int64(1),
			HTTPTokens:              "required",
		}
	}
	request := &ec2types.LaunchTemplateInstanceMetadataOptionsRequest{
		HttpEndpoint:            ec2types.LaunchTemplateInstanceMetadataEndpointState(options.HTTPEndpoint),
		HttpTokens:              ec2types.LaunchTemplateHttpTokensState(options.HTTPTokens),
		HttpPutResponseHopLimit: narrow(options.HTTPPutResponseHopLimit),
		// With these on, EC2 refuses tag keys that have a slash.
		InstanceMetadataTags: ec2types.LaunchTemplateInstanceMetadataTagsStateDisabled,
	}
	if !strings.HasPrefix(region, "us-iso") {
		request.HttpProtocolIpv6 = ec2types.LaunchTemplateInstanceMetadataProtocolIpv6(options.HTTPProtocolIPv6)
	}
	return request
}

func narrow(n *int64) *int32 {
	if n == nil {
		return nil
	}
	return new(int32(min(*n, math.MaxInt32)))
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
