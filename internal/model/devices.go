package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	awsv1 "tenon.sh/tenon/api/aws/v1"
)

// DeviceClaim is an entry of a pod's resourceClaims. It names one of the two.
type DeviceClaim struct {
	Claim    string `json:",omitempty"`
	Template string `json:",omitempty"`
}

// Devices is what planning knows of dynamic resource allocation. Each distinct request for devices is a
// resource, of which a node has as many as could be allocated there.
type Devices struct {
	Templates, Claims map[types.NamespacedName]DeviceNeed
	// Granted has the nodes that a pod is bound to by the claims which were made for it, if those are allocated.
	Granted map[types.UID]NodeTerms
	DeviceRooms
}

// DeviceRooms say how much of those resources nodes have left.
type DeviceRooms struct {
	ByNode map[string]Resources
	// ByType is for a new node, going by one of its type that runs. ByGPUs is for any other, by its count of NVIDIA GPUs.
	ByType, ByGPUs map[string]Resources
	// Anywhere is for a node with no devices of its own.
	Anywhere Resources
}

// DeviceDemand is what one allocation takes.
type DeviceDemand struct {
	// Name is that of its own resource, of which Requests have one.
	Name     corev1.ResourceName
	Requests Resources
	Drivers  []string
	// Irregular means that Requests cannot say what it leaves for other demands on the same drivers.
	Irregular bool
}

// DeviceNeed is a claim or a template.
type DeviceNeed struct {
	DeviceDemand
	// Allocated claims have their devices already, on the nodes that meet Terms.
	Allocated bool
	Terms     NodeTerms
	// Holder is the one pod that an allocated claim is reserved for, if there is just one. The claim moves with it.
	Holder types.UID
}

// NoDevices is why a pod with resource claims gets no node while they are not planned for.
const NoDevices = "it has resource claims, which Tenon plans for only under --ignore-dra-requests=false"

// Expected returns the room of a node that has these labels and has yet to publish its devices.
func (d *Devices) Expected(labels map[string]string) Resources {
	if d == nil {
		return nil
	}
	if room, seen := d.ByType[labels[corev1.LabelInstanceTypeStable]]; seen {
		return room
	}
	if room, known := d.ByGPUs[labels[awsv1.LabelGPUCount]]; known && labels[awsv1.LabelGPUManufacturer] == "nvidia" {
		return room
	}
	return d.Anywhere
}

// On returns a node's room.
func (d *Devices) On(node *Node) Resources {
	if d == nil {
		return nil
	}
	room, published := d.ByNode[node.Name]
	if node.Stage == Initialized {
		return room
	}
	expected := d.Expected(node.Labels)
	if !published {
		return expected
	}
	// Some of its drivers may be still to come.
	room = maps.Clone(room)
	for name, amount := range expected {
		room[name] = max(room[name], amount)
	}
	return room
}

// constrain returns a copy of the shape with what the pod's resource claims ask for: room for those that are
// yet to be allocated, and the nodes of those that are.
func (d *Devices) constrain(original *Shape, pod *Pod, users users) *Shape {
	shape := *original
	shape.Unsupported, shape.Requests = "", maps.Clone(shape.Requests)
	var demands []DeviceDemand
	terms, granted := d.Granted[pod.UID]
	granted = granted && pod.Unbound
	if granted {
		shape.VolumeTerms = terms
	}
	for _, c := range shape.DeviceClaims {
		key := types.NamespacedName{Namespace: shape.Namespace, Name: cmp.Or(c.Claim, c.Template)}
		kind, known := "ResourceClaim", d.Claims
		if c.Claim == "" {
			kind, known = "ResourceClaimTemplate", d.Templates
		}
		switch need, exists := known[key]; {
		case granted && c.Claim == "": // The claim that was made from the template has its devices.
		case !exists:
			shape.Unsupported = fmt.Sprintf("its %s %s does not exist", kind, key.Name)
		case need.Allocated && (pod.Unbound || need.Holder == "" || need.Holder != pod.UID):
			shape.VolumeTerms = shape.VolumeTerms.And(need.Terms)
		case c.Claim != "" && users.taken(deviceClaim, key, pod):
			shape.Unsupported = fmt.Sprintf("its ResourceClaim %s will be allocated wherever another pod runs first", key.Name)
		default:
			demands = append(demands, need.DeviceDemand)
		}
	}
	shape.demand(demands)
	if granted || slices.ContainsFunc(shape.DeviceClaims, func(c DeviceClaim) bool { return c.Claim != "" }) {
		shape.distinguish(shape.VolumeTerms, shape.Requests, shape.Unsupported)
	}
	return &shape
}

// demand adds the demands to the shape's requests. A pod that has an irregular one is not planned onto a node along
// with pods that ask the same driver for something else; once it has bound, the room that it left is known.
func (s *Shape) demand(demands []DeviceDemand) {
	labels, irregular := map[string]string{}, map[string]bool{}
	for _, demand := range demands {
		s.Requests.Add(demand.Requests)
		for _, driver := range demand.Drivers {
			labels[driver] += string(demand.Name) + ";"
			irregular[driver] = irregular[driver] || demand.Irregular
		}
	}
	s.Drivers = slices.Sorted(maps.Keys(labels))
	s.Labels = maps.Collect(maps.All(s.Labels)) // Unlike a clone, this is never nil.
	for _, driver := range s.Drivers {
		key := "demand on " + driver // The spaces keep it from being a real label's.
		s.Labels[key] = labels[driver]
		if irregular[driver] {
			others := Requirements{
				{Key: key, Operator: corev1.NodeSelectorOpExists},
				{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: []string{labels[driver]}},
			}
			apart := PodTerm{Key: corev1.LabelHostname, Selector: PodSelector{ByNamespaceLabels: true, Labels: others}}
			s.AntiAffinity = append([]PodTerm{apart}, s.AntiAffinity...)
		}
	}
}
