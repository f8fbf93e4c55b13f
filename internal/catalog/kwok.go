package catalog

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/model"
)

const (
	kwokPricePerCPU     = 25_000_000 // billionths of a dollar
	kwokBytesPerNano    = 1000       // $0.001 for 10^9 bytes
	kwokSpotDiscount    = 30         // percent
	kwokReservedCPU     = 100
	kwokReservedMemory  = 10 * mebibyte
	kubeletDefaultPods  = 110
	kwokPodsPerCPU      = 16
	kwokMostPodsPerNode = 1024
)

// builtinKWOK returns the 144 made-up types of Karpenter's KWOK provider.
func builtinKWOK() []*model.InstanceType {
	var sold market
	for _, zone := range []string{"test-zone-a", "test-zone-b", "test-zone-c", "test-zone-d"} {
		for _, capacityType := range []string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot} {
			labels := map[string]string{corev1.LabelTopologyZone: zone, karpv1.LabelCapacityType: capacityType}
			sold = append(sold, model.Offering{Zone: zone, CapacityType: capacityType, Labels: labels})
		}
	}
	families := []struct {
		name      string
		gibPerCPU int64
	}{{"c", 2}, {"s", 4}, {"m", 8}}

	var types []*model.InstanceType
	for _, cpus := range []int64{1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256} {
		for _, family := range families {
			capacity := model.Resources{
				corev1.ResourceCPU:              cpus * 1000,
				corev1.ResourceMemory:           cpus * family.gibPerCPU * gibibyte,
				corev1.ResourceEphemeralStorage: 20 * gibibyte,
				corev1.ResourcePods:             min(cpus*kwokPodsPerCPU, kwokMostPodsPerNode),
			}
			onDemand := model.Price(cpus*kwokPricePerCPU + capacity[corev1.ResourceMemory]/kwokBytesPerNano)
			offerings := sold.offerings(onDemand, kwokSpotDiscount)
			for _, arch := range []string{"amd64", "arm64"} {
				for _, os := range []string{"linux", "windows"} {
					t := kwokType(fmt.Sprintf("%s-%dx-%s-%s", family.name, cpus, arch, os), arch, capacity)
					t.Labels[corev1.LabelOSStable] = os
					t.Offerings = offerings
					types = append(types, t)
				}
			}
		}
	}
	return types
}

var awsStyleName = regexp.MustCompile(`^\w+(-\w+)?\.(nano|micro|small|medium|large|\d*xlarge|metal(-\w+)?)$`)

// kwokType derives a type's labels and allocatable as KWOK's provider does.
func kwokType(name, arch string, capacity model.Resources) *model.InstanceType {
	cpu := model.Quantity(corev1.ResourceCPU, capacity[corev1.ResourceCPU]).String()
	family, size := name[:1], cpu
	if end := strings.IndexAny(name, ".-"); end > 0 {
		family = name[:end]
	}
	if match := awsStyleName.FindStringSubmatch(name); match != nil {
		size = match[2]
	}
	allocatable := maps.Clone(capacity)
	allocatable[corev1.ResourceCPU] = max(0, capacity[corev1.ResourceCPU]-kwokReservedCPU)
	allocatable[corev1.ResourceMemory] = max(0, capacity[corev1.ResourceMemory]-kwokReservedMemory)
	return &model.InstanceType{
		Name: name,
		Labels: map[string]string{
			corev1.LabelInstanceTypeStable:          name,
			corev1.LabelArchStable:                  arch,
			kwokv1alpha1.Group + "/instance-cpu":    cpu,
			kwokv1alpha1.Group + "/instance-memory": model.Quantity(corev1.ResourceMemory, capacity[corev1.ResourceMemory]).String(),
			kwokv1alpha1.Group + "/instance-family": family,
			kwokv1alpha1.Group + "/instance-size":   size,
		},
		Capacity:    capacity,
		Allocatable: allocatable,
	}
}
