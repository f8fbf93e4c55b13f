package v1

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"
)

// KubeletConfiguration holds the kubelet settings that bear on what fits on a node.
//
// +kubebuilder:validation:XValidation:rule="!has(self.imageGCHighThresholdPercent) || !has(self.imageGCLowThresholdPercent) || self.imageGCHighThresholdPercent > self.imageGCLowThresholdPercent",message="imageGCHighThresholdPercent must be above imageGCLowThresholdPercent"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionSoft) || self.evictionSoft.all(k, has(self.evictionSoftGracePeriod) && k in self.evictionSoftGracePeriod)",message="each signal in evictionSoft needs an entry in evictionSoftGracePeriod"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionSoftGracePeriod) || self.evictionSoftGracePeriod.all(k, has(self.evictionSoft) && k in self.evictionSoft)",message="each signal in evictionSoftGracePeriod needs an entry in evictionSoft"
type KubeletConfiguration struct {
	// The addresses of the cluster's DNS service.
	// +optional
	ClusterDNS []string `json:"clusterDNS,omitzero"`

	// Whether CPU limits are enforced.
	// +optional
	CPUCFSQuota *bool `json:"cpuCFSQuota,omitempty"`

	// The most pods that a node runs.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxPods *int32 `json:"maxPods,omitempty"`

	// The most pods that a node runs for each vCPU; 0 sets no bound.
	// +optional
	// +kubebuilder:validation:Minimum=0
	PodsPerCore *int32 `json:"podsPerCore,omitempty"`

	// Resources set aside for Kubernetes' own daemons.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['cpu', 'memory', 'ephemeral-storage', 'pid'])",message="only cpu, memory, ephemeral-storage and pid can be reserved"
	KubeReserved map[string]Reservation `json:"kubeReserved,omitzero"`

	// Resources set aside for the operating system.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['cpu', 'memory', 'ephemeral-storage', 'pid'])",message="only cpu, memory, ephemeral-storage and pid can be reserved"
	SystemReserved map[string]Reservation `json:"systemReserved,omitzero"`

	// The levels, by signal, below which pods are evicted at once.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['memory.available', 'nodefs.available', 'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree', 'pid.available'])",message="the signals are memory.available, nodefs.available, nodefs.inodesFree, imagefs.available, imagefs.inodesFree and pid.available"
	EvictionHard map[string]Threshold `json:"evictionHard,omitzero"`

	// The levels, by signal, below which pods are evicted after a grace period.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['memory.available', 'nodefs.available', 'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree', 'pid.available'])",message="the signals are memory.available, nodefs.available, nodefs.inodesFree, imagefs.available, imagefs.inodesFree and pid.available"
	EvictionSoft map[string]Threshold `json:"evictionSoft,omitzero"`

	// How long each signal may stay below its soft level.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['memory.available', 'nodefs.available', 'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree', 'pid.available'])",message="the signals are memory.available, nodefs.available, nodefs.inodesFree, imagefs.available, imagefs.inodesFree and pid.available"
	EvictionSoftGracePeriod map[string]GracePeriod `json:"evictionSoftGracePeriod,omitzero"`

	// The most seconds that a pod gets to stop in a soft eviction.
	// +optional
	EvictionMaxPodGracePeriod *int32 `json:"evictionMaxPodGracePeriod,omitempty"`

	// The disk usage at which unused images start to be removed.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	ImageGCHighThresholdPercent *int32 `json:"imageGCHighThresholdPercent,omitempty"`

	// The disk usage at which the removal of images stops.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	ImageGCLowThresholdPercent *int32 `json:"imageGCLowThresholdPercent,omitempty"`
}

// Reservation is a quantity of 0 or more, such as 100m or 1Gi.
//
// +kubebuilder:validation:Pattern=`^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$`
type Reservation = string

// Threshold is a quantity or a percentage, such as 100Mi or 10%.
//
// +kubebuilder:validation:Pattern=`^([0-9]{1,2}(\.[0-9]+)?%|100(\.0+)?%|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?)$`
type Threshold = string

// GracePeriod is a Go duration, such as 1m30s.
//
// +kubebuilder:validation:Pattern=`^(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$`
type GracePeriod = string

// DeepCopyInto copies k into out. It is not generated because controller-gen
// cannot copy a map whose values have an alias type.
func (k *KubeletConfiguration) DeepCopyInto(out *KubeletConfiguration) {
	*out = KubeletConfiguration{
		ClusterDNS:                  slices.Clone(k.ClusterDNS),
		CPUCFSQuota:                 clone(k.CPUCFSQuota),
		MaxPods:                     clone(k.MaxPods),
		PodsPerCore:                 clone(k.PodsPerCore),
		KubeReserved:                maps.Clone(k.KubeReserved),
		SystemReserved:              maps.Clone(k.SystemReserved),
		EvictionHard:                maps.Clone(k.EvictionHard),
		EvictionSoft:                maps.Clone(k.EvictionSoft),
		EvictionSoftGracePeriod:     maps.Clone(k.EvictionSoftGracePeriod),
		EvictionMaxPodGracePeriod:   clone(k.EvictionMaxPodGracePeriod),
		ImageGCHighThresholdPercent: clone(k.ImageGCHighThresholdPercent),
		ImageGCLowThresholdPercent:  clone(k.ImageGCLowThresholdPercent),
	}
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return ptr.To(*p)
}
