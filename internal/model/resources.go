package model

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// ResourceNodes is the pseudo-resource by which a pool limits its node count.
const ResourceNodes corev1.ResourceName = "nodes"

// The resources by which NVIDIA's device plugin advertises whole and shared GPUs.
const (
	ResourceNVIDIAGPU       corev1.ResourceName = "nvidia.com/gpu"
	ResourceNVIDIASharedGPU corev1.ResourceName = "nvidia.com/gpu.shared"
)

// maxAmount caps one quantity, far above any machine, so that adding a few
// absurd requests cannot wrap around and seem to fit.
const maxAmount = math.MaxInt64 >> 8

// Resources holds amounts in kube-scheduler's units: millicores for CPU, whole
// units (bytes, devices, pods) for everything else.
type Resources map[corev1.ResourceName]int64

// ResourcesOf converts quantities, rounding up as kube-scheduler does.
func ResourcesOf(list corev1.ResourceList) Resources {
	out := make(Resources, len(list))
	for name, quantity := range list {
		scale, perUnit := resource.Scale(0), 1.0
		if name == corev1.ResourceCPU {
			scale, perUnit = resource.Milli, 1000
		}
		if quantity.AsApproximateFloat64()*perUnit > maxAmount {
			out[name] = maxAmount
		} else {
			out[name] = quantity.ScaledValue(scale)
		}
	}
	return out
}

// List converts back to quantities, leaving out zeros.
func (r Resources) List() corev1.ResourceList {
	out := make(corev1.ResourceList, len(r))
	for name, amount := range r {
		if amount != 0 {
			out[name] = *Quantity(name, amount)
		}
	}
	return out
}

// Quantity spells one amount the way Kubernetes does for that resource.
func Quantity(name corev1.ResourceName, amount int64) *resource.Quantity {
	switch {
	case name == corev1.ResourceCPU:
		return resource.NewMilliQuantity(amount, resource.DecimalSI)
	case name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage,
		strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
		return resource.NewQuantity(amount, resource.BinarySI)
	default:
		return resource.NewQuantity(amount, resource.DecimalSI)
	}
}

// Add adds other to r in place, for use while a value is being built.
func (r Resources) Add(other Resources) {
	for name, amount := range other {
		r[name] += amount
	}
}

// Covers reports whether r has at least every amount in wanted.
func (r Resources) Covers(wanted Resources) bool {
	for name, amount := range wanted {
		if amount > r[name] {
			return false
		}
	}
	return true
}
