package inventory

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/model"
)

const (
	mebibyte = 1 << 20
	// gravitonHidesMiB is kept from the OS by Graviton's firmware.
	gravitonHidesMiB = 64
	defaultDiskBytes = 20 << 30
)

var familyPattern = regexp.MustCompile(`^([a-z]+)(?:-\d+tb)?(\d+)`)

// Describe returns a type as AL2023 with its defaults runs it, with no offerings. It returns nil if EC2 says too little of it.
// known is the built-in entry, if any, which has what EC2's API does not tell.
func Describe(info ec2types.InstanceTypeInfo, known *model.InstanceType, memoryOverhead float64) *model.InstanceType {
	if info.VCpuInfo == nil || info.MemoryInfo == nil || info.NetworkInfo == nil || architecture(info) == "" {
		return nil
	}
	t := &model.InstanceType{Name: string(info.InstanceType), InterfaceAddresses: count(info.NetworkInfo.Ipv4AddressesPerInterface)}
	t.Labels, t.Capacity = labelsOf(info), capacityOf(info, memoryOverhead)
	if info.GpuInfo != nil {
		addGPUs(t, info.GpuInfo.Gpus)
	}
	addAccelerators(t, info)
	if known != nil {
		if bandwidth, ok := known.Labels[awsv1.LabelNetworkBandwidth]; ok {
			t.Labels[awsv1.LabelNetworkBandwidth] = bandwidth
		}
		t.Capacity[awsv1.ResourcePodENI] = known.Capacity[awsv1.ResourcePodENI]
	}
	maps.DeleteFunc(t.Capacity, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
	t.Allocatable = catalog.DefaultAllocatable(t.Capacity)
	return t
}

func architecture(info ec2types.InstanceTypeInfo) string {
	switch {
	case info.ProcessorInfo == nil:
		return ""
	case slices.Contains(info.ProcessorInfo.SupportedArchitectures, ec2types.ArchitectureTypeX8664):
		return "amd64"
	case slices.Contains(info.ProcessorInfo.SupportedArchitectures, ec2types.ArchitectureTypeArm64):
		return "arm64"
	default:
		return ""
	}
}

func labelsOf(info ec2types.InstanceTypeInfo) map[string]string {
	family, size, _ := strings.Cut(string(info.InstanceType), ".")
	labels := map[string]string{
		corev1.LabelInstanceTypeStable: string(info.InstanceType),
		corev1.LabelArchStable:         architecture(info),
		corev1.LabelOSStable:           string(corev1.Linux),
		awsv1.LabelFamily:              family,
		awsv1.LabelSize:                size,
		awsv1.LabelFlex:                strconv.FormatBool(strings.Contains(family, "-flex")),
		awsv1.LabelCPU:                 spell(count(info.VCpuInfo.DefaultVCpus)),
		awsv1.LabelCPUClockSpeed:       spell(int64(math.Round(1000 * aws.ToFloat64(info.ProcessorInfo.SustainedClockSpeedInGhz)))),
		awsv1.LabelMemory:              spell(aws.ToInt64(info.MemoryInfo.SizeInMiB)),
		awsv1.LabelHypervisor:          string(info.Hypervisor),
		awsv1.LabelEncryptionInTransit: strconv.FormatBool(aws.ToBool(info.NetworkInfo.EncryptionInTransitSupported)),
	}
	if parts := familyPattern.FindStringSubmatch(family); parts != nil {
		labels[awsv1.LabelCategory], labels[awsv1.LabelGeneration] = parts[1], parts[2]
	}
	if maker := info.ProcessorInfo.Manufacturer; maker != nil {
		labels[awsv1.LabelCPUManufacturer] = asLabel(maker)
	}
	if disks := info.InstanceStorageInfo; disks != nil && disks.NvmeSupport != ec2types.EphemeralNvmeSupportUnsupported && disks.TotalSizeInGB != nil {
		labels[awsv1.LabelLocalNVMe] = spell(*disks.TotalSizeInGB)
	}
	if ebs := info.EbsInfo; ebs != nil && ebs.EbsOptimizedInfo != nil && ebs.EbsOptimizedSupport == ec2types.EbsOptimizedSupportDefault {
		labels[awsv1.LabelEBSBandwidth] = spell(count(ebs.EbsOptimizedInfo.MaximumBandwidthInMbps))
	}
	var gbps float64
	for _, card := range info.NetworkInfo.NetworkCards {
		gbps += aws.ToFloat64(card.BaselineBandwidthInGbps)
	}
	if gbps > 0 {
		labels[awsv1.LabelNetworkBandwidth] = spell(int64(math.Round(1000 * gbps)))
	}
	return labels
}

func capacityOf(info ec2types.InstanceTypeInfo, memoryOverhead float64) model.Resources {
	memory, network := aws.ToInt64(info.MemoryInfo.SizeInMiB), info.NetworkInfo
	if architecture(info) == "arm64" {
		memory -= gravitonHidesMiB
	}
	capacity := model.Resources{
		corev1.ResourceCPU:              1000 * count(info.VCpuInfo.DefaultVCpus),
		corev1.ResourceMemory:           (memory - int64(math.Ceil(float64(memory)*memoryOverhead))) * mebibyte,
		corev1.ResourceEphemeralStorage: defaultDiskBytes,
	}
	// Each interface keeps one address for itself, and two pods use the host's.
	if interfaces := InterfacesOn(network, aws.ToInt32(network.DefaultNetworkCardIndex)); interfaces > 0 {
		capacity[corev1.ResourcePods] = int64(interfaces)*(count(network.Ipv4AddressesPerInterface)-1) + 2
	}
	if network.EfaInfo != nil {
		capacity[awsv1.ResourceEFA] = count(network.EfaInfo.MaximumEfaInterfaces)
	}
	return capacity
}

// InterfacesOn is how many network interfaces a card takes, or 0 if there is no such card.
func InterfacesOn(network *ec2types.NetworkInfo, card int32) int32 {
	i := slices.IndexFunc(network.NetworkCards, func(c ec2types.NetworkCardInfo) bool { return aws.ToInt32(c.NetworkCardIndex) == card })
	if i < 0 {
		return 0
	}
	return aws.ToInt32(network.NetworkCards[i].MaximumNetworkInterfaces)
}

func addGPUs(t *model.InstanceType, gpus []ec2types.GpuDeviceInfo) {
	resources := map[string]corev1.ResourceName{"nvidia": model.ResourceNVIDIAGPU, "amd": awsv1.ResourceAMDGPU, "habana": awsv1.ResourceGaudi}
	for _, gpu := range gpus {
		if name, ok := resources[asLabel(gpu.Manufacturer)]; ok {
			// A fraction of a GPU counts as 0 of them, but its driver shows a whole one.
			t.Capacity[name] += cmp.Or(count(gpu.Count), count(gpu.LogicalGpuCount))
		}
	}
	if len(gpus) != 1 { // Labels can describe only one kind.
		return
	}
	gpu := gpus[0]
	t.Labels[awsv1.LabelGPUName] = asLabel(gpu.Name)
	t.Labels[awsv1.LabelGPUManufacturer] = asLabel(gpu.Manufacturer)
	t.Labels[awsv1.LabelGPUCount] = spell(count(gpu.Count))
	if gpu.MemoryInfo != nil {
		t.Labels[awsv1.LabelGPUMemory] = spell(count(gpu.MemoryInfo.SizeInMiB))
	}
}

func addAccelerators(t *model.InstanceType, info ec2types.InstanceTypeInfo) {
	label := func(name, maker *string, devices *int32) {
		t.Labels[awsv1.LabelAcceleratorName], t.Labels[awsv1.LabelAcceleratorManufacturer] = asLabel(name), asLabel(maker)
		t.Labels[awsv1.LabelAcceleratorCount] = spell(count(devices))
	}
	if inference := info.InferenceAcceleratorInfo; inference != nil && len(inference.Accelerators) == 1 {
		device := inference.Accelerators[0]
		label(device.Name, device.Manufacturer, device.Count)
	}
	if info.NeuronInfo == nil {
		return
	}
	for _, device := range info.NeuronInfo.NeuronDevices {
		t.Capacity[awsv1.ResourceNeuron] += count(device.Count)
		if device.CoreInfo != nil {
			t.Capacity[awsv1.ResourceNeuronCore] += count(device.Count) * count(device.CoreInfo.Count)
		}
		if len(info.NeuronInfo.NeuronDevices) == 1 {
			label(device.Name, new("aws"), device.Count)
		}
	}
}

func count(n *int32) int64 { return int64(aws.ToInt32(n)) }

func spell(n int64) string { return strconv.FormatInt(n, 10) }

func asLabel(name *string) string {
	return strings.ReplaceAll(strings.ToLower(aws.ToString(name)), " ", "-")
}
