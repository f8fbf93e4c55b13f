package peer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	upstream "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"tenon.sh/tenon/internal/model"
)

// InstanceTypes translates a catalog. Like a cloud provider at start-up, it adds
// the catalog's labels to Karpenter's global set of well-known ones, so it must
// not run while Karpenter does.
func InstanceTypes(types []*model.InstanceType) []*cloudprovider.InstanceType {
	keys := sets.New[string]()
	values := make([]map[string][]string, len(types))
	for i, t := range types {
		values[i] = labelValues(t)
		keys = keys.Union(sets.KeySet(values[i]))
	}
	upstream.WellKnownLabels.Insert(keys.UnsortedList()...)

	out := make([]*cloudprovider.InstanceType, len(types))
	for i, t := range types {
		out[i] = &cloudprovider.InstanceType{
			Name:         t.Name,
			Requirements: requirements(keys, values[i]),
			Offerings:    offerings(t, values[i]),
			Capacity:     t.Capacity.List(),
			Overhead:     &cloudprovider.InstanceTypeOverhead{KubeReserved: overhead(t).List()},
		}
		// Karpenter works this out on first use. Tenon's catalog comes with it.
		out[i].Allocatable()
	}
	return out
}

// labelValues returns the values that each label can have on a node of the type.
func labelValues(t *model.InstanceType) map[string][]string {
	values := map[string][]string{}
	add := func(labels map[string]string) {
		for key, value := range labels {
			if !slices.Contains(values[key], value) {
				values[key] = append(values[key], value)
			}
		}
	}
	add(t.Labels)
	for _, offering := range t.Offerings {
		add(offering.Labels)
	}
	return values
}

func requirements(keys sets.Set[string], values map[string][]string) scheduling.Requirements {
	out := scheduling.NewRequirements()
	for key := range keys {
		// To Karpenter, a type that is silent on a label can have any value for it.
		operator := corev1.NodeSelectorOpIn
		if len(values[key]) == 0 {
			operator = corev1.NodeSelectorOpDoesNotExist
		}
		out.Add(scheduling.NewRequirement(key, operator, values[key]...))
	}
	return out
}

func offerings(t *model.InstanceType, values map[string][]string) cloudprovider.Offerings {
	out := make(cloudprovider.Offerings, len(t.Offerings))
	for i, offering := range t.Offerings {
		labels := map[string]string{corev1.LabelTopologyZone: offering.Zone, upstream.CapacityTypeLabelKey: offering.CapacityType}
		for key, value := range offering.Labels {
			// Repeating what the type already settles would only slow Karpenter's inner loop.
			if len(values[key]) > 1 {
				labels[key] = value
			}
		}
		out[i] = &cloudprovider.Offering{
			Requirements: scheduling.NewLabelRequirements(labels),
			Price:        offering.Price.Dollars(),
			Available:    !offering.Unavailable,
		}
	}
	return out
}

func overhead(t *model.InstanceType) model.Resources {
	reserved := model.Resources{}
	for name, amount := range t.Capacity {
		reserved[name] = amount - t.Allocatable[name]
	}
	return reserved
}
