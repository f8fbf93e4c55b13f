package catalog

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/model"
)

const (
	windowsDiskBytes = 50 * gibibyte
	// hostNetworkPods are the CNI and kube-proxy, which AWS's pod limit counts but which need no address.
	hostNetworkPods = 2
)

// reservable lists the resources of which a kubelet holds some back.
func reservable() []corev1.ResourceName {
	return []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
}

// Apply returns the types as they come up under the settings, given their
// figures under the defaults. A figure that no setting touches is kept exactly.
func (s Settings) Apply(types []*model.InstanceType) ([]*model.InstanceType, error) {
	networkPods, err := s.networkPods()
	if err != nil {
		return nil, err
	}
	applied := make([]*model.InstanceType, 0, len(types))
	for _, base := range types {
		if s.suits(base) {
			applied = append(applied, s.applyTo(base, networkPods(base)))
		}
	}
	return applied, nil
}

func (s Settings) suits(t *model.InstanceType) bool {
	if s.EFAs != nil && *s.EFAs > t.Capacity[awsv1.ResourceEFA] {
		return false
	}
	// A kubelet does not start if it is to reserve a CPU that the machine lacks.
	if len(s.ReservedCPUs) > 0 && int64(slices.Max(s.ReservedCPUs)) >= t.Capacity[corev1.ResourceCPU]/1000 {
		return false
	}
	return !s.Family.IsWindows() || t.Labels[corev1.LabelArchStable] == "amd64"
}

func (s Settings) applyTo(base *model.InstanceType, networkPods int64) *model.InstanceType {
	t := *base
	t.Taints, t.RunsBottlerocket = s.Taints, s.Family == awsv1.AMIFamilyBottlerocket
	t.Capacity, t.Allocatable = maps.Clone(base.Capacity), maps.Clone(base.Allocatable)
	setWhole := func(name corev1.ResourceName, amount int64) {
		if amount != base.Capacity[name] {
			t.Capacity[name], t.Allocatable[name] = amount, amount
		}
	}
	setWhole(corev1.ResourcePods, s.pods(base, networkPods))
	setWhole(corev1.ResourceEphemeralStorage, s.storage(base))
	if s.EFAs != nil {
		setWhole(awsv1.ResourceEFA, *s.EFAs)
	}
	s.shareGPUs(&t)
	if s.Family.IsWindows() {
		setWhole(awsv1.ResourcePrivateIPv4, PodAddressesPerInterface(base))
		t.Labels = maps.Clone(base.Labels)
		t.Labels[corev1.LabelOSStable] = string(corev1.Windows)
		t.Labels[corev1.LabelWindowsBuild] = WindowsBuild(s.Family)
		t.Offerings = slices.DeleteFunc(slices.Clone(base.Offerings), func(o model.Offering) bool {
			os, _ := t.Label(&o, corev1.LabelOSStable)
			return os != string(corev1.Windows)
		})
	}

	// Most families size kube-reserved for the network's pod limit, whatever maxPods says.
	reservedFor := networkPods
	if s.Family == awsv1.AMIFamilyBottlerocket || s.Family.IsWindows() {
		reservedFor = t.Capacity[corev1.ResourcePods]
	}
	for _, name := range reservable() {
		held := s.heldBack(name, t.Capacity[name], reservedFor)
		byDefault := Settings{}.heldBack(name, base.Capacity[name], base.Capacity[corev1.ResourcePods])
		if held != byDefault || t.Capacity[name] != base.Capacity[name] {
			t.Allocatable[name] = max(0, t.Capacity[name]-held)
		}
	}
	return &t
}

// shareGPUs advertises a type's GPUs as the OS's own device plugin would.
func (s Settings) shareGPUs(t *model.InstanceType) {
	t.BundledGPUPlugin = s.GPU.Bundled
	gpus, name := t.Capacity[model.ResourceNVIDIAGPU], model.ResourceNVIDIAGPU
	if gpus == 0 || s.GPU.Replicas == 0 {
		return
	}
	if s.GPU.Renamed {
		delete(t.Capacity, name)
		delete(t.Allocatable, name)
		name = model.ResourceNVIDIASharedGPU
	}
	t.Capacity[name], t.Allocatable[name] = gpus*s.GPU.Replicas, gpus*s.GPU.Replicas
}

func (s Settings) pods(t *model.InstanceType, networkPods int64) int64 {
	pods := networkPods
	switch {
	case s.MaxPods != nil:
		pods = *s.MaxPods
	case s.Family.IsWindows():
		pods = kubeletDefaultPods
	case s.ReservedInterfaces > 0 && s.MaxPodsExpression == "":
		pods -= s.ReservedInterfaces * PodAddressesPerInterface(t)
		if pods <= hostNetworkPods {
			pods = 0
		}
	}
	if s.PodsPerCore > 0 && s.Family != awsv1.AMIFamilyBottlerocket {
		pods = min(pods, s.PodsPerCore*t.Capacity[corev1.ResourceCPU]/1000)
	}
	return max(0, pods)
}

func (s Settings) storage(t *model.InstanceType) int64 {
	localGB, _ := strconv.ParseInt(t.Labels[awsv1.LabelLocalNVMe], 10, 32)
	switch {
	case s.RAID0 && localGB > 0:
		return localGB * 1e9
	case s.DiskBytes > 0:
		return s.DiskBytes
	case s.Family.IsWindows():
		return windowsDiskBytes
	default:
		return t.Capacity[corev1.ResourceEphemeralStorage]
	}
}

// DefaultAllocatable is what AL2023 with its defaults leaves of a capacity.
func DefaultAllocatable(capacity model.Resources) model.Resources {
	allocatable := maps.Clone(capacity)
	for _, name := range reservable() {
		allocatable[name] = max(0, capacity[name]-Settings{}.heldBack(name, capacity[name], capacity[corev1.ResourcePods]))
	}
	return allocatable
}

// heldBack is the part of a resource's capacity that pods cannot use.
func (s Settings) heldBack(name corev1.ResourceName, capacity, pods int64) int64 {
	var kube int64
	var eviction Threshold
	switch name {
	case corev1.ResourceCPU:
		if len(s.ReservedCPUs) > 0 {
			return int64(len(s.ReservedCPUs)) * 1000
		}
		kube = reservedMillicores(capacity)
	case corev1.ResourceMemory:
		kube, eviction = (255+11*pods)*mebibyte, Threshold{Amount: 100 * mebibyte}
	default:
		kube, eviction = gibibyte, Threshold{Percent: 10}
	}
	if amount, ok := s.KubeReserved[name]; ok {
		kube = amount
	}
	if threshold, ok := s.EvictionHard[name]; ok {
		eviction = threshold
	}
	return kube + s.SystemReserved[name] + eviction.of(capacity)
}

// reservedMillicores takes 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
func reservedMillicores(capacity int64) int64 {
	band := func(from, to int64) int64 { return max(0, min(capacity, to)-from) }
	return band(0, 1000)*6/100 + band(1000, 2000)/100 + band(2000, 4000)/200 + band(4000, capacity)/400
}

// PodAddressesPerInterface is inferred where a catalog holds only the pod limit:
// it is the largest interface size that makes up the limit in two or more interfaces.
func PodAddressesPerInterface(t *model.InstanceType) int64 {
	if t.InterfaceAddresses > 0 {
		return t.InterfaceAddresses - 1
	}
	addresses := t.Capacity[corev1.ResourcePods] - hostNetworkPods
	for _, size := range []int64{64, 50, 40, 30, 20, 15, 12, 10, 6, 4} {
		// An interface keeps one address for itself.
		if forPods := size - 1; addresses%forPods == 0 && addresses >= 2*forPods {
			return forPods
		}
	}
	return max(0, addresses/2)
}

// WindowsBuild is the build label of a Windows family's nodes.
func WindowsBuild(family awsv1.AMIFamily) string {
	switch family {
	case awsv1.AMIFamilyWindows2019:
		return "10.0.17763"
	case awsv1.AMIFamilyWindows2022:
		return "10.0.20348"
	default:
		return "10.0.26100"
	}
}
