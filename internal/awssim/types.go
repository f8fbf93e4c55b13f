package awssim

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/model"
)

func (s *Server) typeNamed(name string) *model.InstanceType {
	if i := slices.IndexFunc(s.types, func(t *model.InstanceType) bool { return t.Name == name }); i >= 0 {
		return s.types[i]
	}
	return nil
}

func vCPUs(t *model.InstanceType) int64 { return t.Capacity[corev1.ResourceCPU] / 1000 }

func isMetal(t *model.InstanceType) bool { return strings.Contains(t.Name, ".metal") }

func architectureOf(t *model.InstanceType) string {
	return strings.Replace(t.Labels[corev1.LabelArchStable], "amd64", "x86_64", 1)
}

// infoOf works EC2's description back from a built-in type's labels and figures.
func infoOf(t *model.InstanceType) ec2types.InstanceTypeInfo {
	number := func(label string) *int32 {
		n, _ := strconv.ParseInt(t.Labels[label], 10, 32) // An absent label is 0.
		return new(int32(n))
	}
	text := func(label string) *string { return new(t.Labels[label]) }
	addresses := max(catalog.PodAddressesPerInterface(t), 1)
	info := ec2types.InstanceTypeInfo{
		InstanceType:          ec2types.InstanceType(t.Name),
		BareMetal:             new(isMetal(t)),
		Hypervisor:            ec2types.InstanceTypeHypervisor(t.Labels[awsv1.LabelHypervisor]),
		SupportedUsageClasses: []ec2types.UsageClassType{ec2types.UsageClassTypeOnDemand, ec2types.UsageClassTypeSpot},
		VCpuInfo:              &ec2types.VCpuInfo{DefaultVCpus: number(awsv1.LabelCPU)},
		MemoryInfo:            &ec2types.MemoryInfo{SizeInMiB: new(int64(*number(awsv1.LabelMemory)))},
		PlacementGroupInfo:    &ec2types.PlacementGroupInfo{SupportedStrategies: ec2types.PlacementGroupStrategy("").Values()},
		ProcessorInfo: &ec2types.ProcessorInfo{
			Manufacturer: text(awsv1.LabelCPUManufacturer), SustainedClockSpeedInGhz: new(float64(*number(awsv1.LabelCPUClockSpeed)) / 1000),
			SupportedArchitectures: []ec2types.ArchitectureType{ec2types.ArchitectureType(architectureOf(t))},
		},
		NetworkInfo: &ec2types.NetworkInfo{
			DefaultNetworkCardIndex:      aws.Int32(0),
			Ipv4AddressesPerInterface:    new(int32(addresses + 1)),
			EnaSupport:                   ec2types.EnaSupportSupported,
			EncryptionInTransitSupported: new(t.Labels[awsv1.LabelEncryptionInTransit] == "true"),
			EfaInfo:                      &ec2types.EfaInfo{MaximumEfaInterfaces: new(int32(t.Capacity[awsv1.ResourceEFA]))},
		},
	}
	for card := range int32(max(t.Capacity[awsv1.ResourceEFA], 1)) {
		info.NetworkInfo.NetworkCards = append(info.NetworkInfo.NetworkCards,
			ec2types.NetworkCardInfo{NetworkCardIndex: &card, MaximumNetworkInterfaces: new(int32((t.Capacity[corev1.ResourcePods] - 2) / addresses))})
	}
	if slices.Contains([]string{"c8i", "m8i", "r8i"}, t.Labels[awsv1.LabelFamily]) {
		info.ProcessorInfo.SupportedFeatures = []ec2types.SupportedAdditionalProcessorFeature{ec2types.SupportedAdditionalProcessorFeatureNestedVirtualization}
	}
	if t.Labels[awsv1.LabelEBSBandwidth] != "" {
		info.EbsInfo = &ec2types.EbsInfo{
			EbsOptimizedSupport: ec2types.EbsOptimizedSupportDefault,
			EbsOptimizedInfo:    &ec2types.EbsOptimizedInfo{MaximumBandwidthInMbps: number(awsv1.LabelEBSBandwidth)},
		}
	}
	if t.Labels[awsv1.LabelLocalNVMe] != "" {
		info.InstanceStorageInfo = &ec2types.InstanceStorageInfo{NvmeSupport: ec2types.EphemeralNvmeSupportRequired, TotalSizeInGB: new(int64(*number(awsv1.LabelLocalNVMe)))}
	}
	if t.Labels[awsv1.LabelGPUCount] != "" {
		info.GpuInfo = &ec2types.GpuInfo{Gpus: []ec2types.GpuDeviceInfo{{
			Name:            text(awsv1.LabelGPUName),
			Manufacturer:    text(awsv1.LabelGPUManufacturer),
			Count:           number(awsv1.LabelGPUCount),
			LogicalGpuCount: new(max(*number(awsv1.LabelGPUCount), 1)),
			MemoryInfo:      &ec2types.GpuDeviceMemoryInfo{SizeInMiB: number(awsv1.LabelGPUMemory)},
		}}}
	}
	if devices := t.Capacity[awsv1.ResourceNeuron]; devices > 0 {
		info.NeuronInfo = &ec2types.NeuronInfo{NeuronDevices: []ec2types.NeuronDeviceInfo{{
			Name:     text(awsv1.LabelAcceleratorName),
			Count:    new(int32(devices)),
			CoreInfo: &ec2types.NeuronDeviceCoreInfo{Count: new(int32(t.Capacity[awsv1.ResourceNeuronCore] / devices))},
		}}}
	} else if t.Labels[awsv1.LabelAcceleratorCount] != "" {
		info.InferenceAcceleratorInfo = &ec2types.InferenceAcceleratorInfo{Accelerators: []ec2types.InferenceDeviceInfo{{
			Name:         text(awsv1.LabelAcceleratorName),
			Manufacturer: text(awsv1.LabelAcceleratorManufacturer),
			Count:        number(awsv1.LabelAcceleratorCount),
		}}}
	}
	return info
}

func (s *Server) describeTypes(in *ec2.DescribeInstanceTypesInput) (out ec2.DescribeInstanceTypesOutput, err error) {
	l := listing[*model.InstanceType]{filters: in.Filters}
	for _, t := range s.types {
		l.offer(t, fields{"supported-virtualization-type": "hvm", "processor-info.supported-architecture": architectureOf(t)}, nil)
	}
	page, next, err := l.page(in.NextToken, in.MaxResults, 100)
	for _, t := range page {
		out.InstanceTypes = append(out.InstanceTypes, infoOf(t))
	}
	out.NextToken = next
	return out, err
}

func (s *Server) describeOfferings(in *ec2.DescribeInstanceTypeOfferingsInput) (out ec2.DescribeInstanceTypeOfferingsOutput, err error) {
	var l listing[ec2types.InstanceTypeOffering]
	for _, t := range s.types {
		for _, zone := range zones() {
			l.items = append(l.items, ec2types.InstanceTypeOffering{
				InstanceType: ec2types.InstanceType(t.Name),
				Location:     &zone,
				LocationType: in.LocationType,
			})
		}
	}
	out.InstanceTypeOfferings, out.NextToken, err = l.page(in.NextToken, in.MaxResults, 1000)
	return out, err
}
