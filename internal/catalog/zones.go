package catalog

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/model"
)

// Zone is a zone of a real account. Its ID and region may be unknown.
type Zone struct{ Name, ID, Region string }

// InZones returns copies of the types that are sold in these zones alone, each on the terms of its first zone.
func InZones(types []*model.InstanceType, zones []Zone) []*model.InstanceType {
	type way struct{ zone, capacityType string }
	labels := map[way]map[string]string{}
	moved := make([]*model.InstanceType, len(types))
	for i, t := range types {
		moved[i] = new(*t)
		moved[i].Offerings = nil
		for _, zone := range zones {
			for _, offering := range t.Offerings {
				if offering.Zone != t.Offerings[0].Zone {
					continue
				}
				key := way{zone.Name, offering.CapacityType}
				if labels[key] == nil {
					labels[key] = zone.relabel(offering.Labels)
				}
				offering.Zone, offering.Labels = zone.Name, labels[key]
				moved[i].Offerings = append(moved[i].Offerings, offering)
			}
		}
	}
	return moved
}

func (z Zone) relabel(labels map[string]string) map[string]string {
	labels = maps.Clone(labels)
	maps.Copy(labels, map[string]string{corev1.LabelTopologyZone: z.Name, awsv1.LabelZoneID: z.ID, corev1.LabelTopologyRegion: z.Region})
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

// Sells reports whether any of the types has an offering in the zone.
func Sells(types []*model.InstanceType, zone string) bool {
	return slices.ContainsFunc(types, func(t *model.InstanceType) bool {
		return slices.ContainsFunc(t.Offerings, func(o model.Offering) bool { return o.Zone == zone })
	})
}
