package fit

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// A CSI driver's attach limit is a dimension like any other resource. The space keeps its name from being a real one's.
const attachmentPrefix = "volumes of "

func attachmentsOf(driver string) corev1.ResourceName {
	return corev1.ResourceName(attachmentPrefix + driver)
}

func driverOf(name corev1.ResourceName) (string, bool) {
	return strings.CutPrefix(string(name), attachmentPrefix)
}

func (d Dimensions) demandOf(shape *model.Shape) Vector {
	demand := d.Vector(shape.Requests)
	for i, name := range d {
		if driver, ok := driverOf(name); ok {
			demand[i] = shape.Attachments[driver]
		}
	}
	return demand
}

// roomOf lays out an empty node. A driver with no limit has room for any number.
func (m *Market) roomOf(allocatable model.Resources, limits model.Attachments) Vector {
	room := m.Dimensions.Vector(allocatable)
	for i, name := range m.Dimensions {
		if driver, ok := driverOf(name); ok {
			if room[i], ok = limits[driver]; !ok {
				room[i] = Unbounded
			}
		}
	}
	return room
}

// attachLimits predicts the limits of a node that has yet to report its own: the
// least that a node of its type has shown, or else the most that any node has.
type attachLimits struct {
	byType map[string]model.Attachments
	most   model.Attachments
}

func attachLimitsOf(snapshot *model.Snapshot) attachLimits {
	l := attachLimits{byType: map[string]model.Attachments{}, most: model.Attachments{}}
	for _, node := range snapshot.Nodes {
		name := node.Labels[corev1.LabelInstanceTypeStable]
		for driver, limit := range snapshot.Storage.Limits[node.Name] {
			if l.byType[name] == nil {
				l.byType[name] = model.Attachments{}
			}
			if least, seen := l.byType[name][driver]; !seen || limit < least {
				l.byType[name][driver] = limit
			}
			l.most[driver] = max(l.most[driver], limit)
		}
	}
	for _, limits := range l.byType {
		for driver, most := range l.most {
			if _, seen := limits[driver]; !seen {
				limits[driver] = most
			}
		}
	}
	return l
}

func (l attachLimits) ofType(name string) model.Attachments {
	if limits, ok := l.byType[name]; ok {
		return limits
	}
	return l.most
}

// roomOn is a host's allocatable, less the volumes that are attached to it.
func (m *Market) roomOn(node *model.Node, storage model.Storage) Vector {
	if !m.attaches {
		return m.Dimensions.Vector(node.Allocatable)
	}
	limits, reported := storage.Limits[node.Name]
	if !reported && node.Stage != model.Initialized {
		limits = m.attachLimits.ofType(node.Labels[corev1.LabelInstanceTypeStable])
	}
	room := m.roomOf(node.Allocatable, limits)
	if len(limits) > 0 {
		room.Add(m.Dimensions.demandOf(&model.Shape{Attachments: storage.Attached(node.Occupancy().Mounting...)}), -1)
	}
	return room
}
