package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// InstanceType is a kind of machine as one node class would launch it.
type InstanceType struct {
	Name string
	// Labels are those that every node of the type carries, its name included.
	Labels      map[string]string
	Capacity    Resources
	Allocatable Resources
	Offerings   []Offering
	// InterfaceAddresses is how many IPv4 addresses a network interface takes, or 0 if that is not known.
	InterfaceAddresses int64
	// BundledGPUPlugin means that the OS advertises NVIDIA GPUs itself, with no DaemonSet.
	BundledGPUPlugin bool
	// RunsBottlerocket holds even where the bundled plugin is turned off.
	RunsBottlerocket bool
	// PriceOverlaid and CapacityOverlaid say what a NodeOverlay has changed.
	PriceOverlaid, CapacityOverlaid bool
	// Taints are those that the class's user data puts on every node, whatever its pool. All of a class's types have the same.
	Taints []corev1.Taint
}

// Offering is one way to buy an instance type.
type Offering struct {
	Zone         string
	CapacityType string
	// Labels are those that depend on the offering: the zone, the capacity
	// type and any of the provider's own. No key is also among the type's.
	// Offerings may share one map.
	Labels map[string]string
	Price  Price
	// Special is set on an offering that the cloud sells only to an order that asks for it, such as dedicated tenancy.
	// Offerings of one class that are special in the same way share the pointer.
	Special *Requirements
	// Unavailable marks an offering that exists but cannot be bought just now.
	Unavailable bool
	// Reservation is set if the capacity type is "reserved".
	Reservation *Reservation
}

// LabelReservation is the label that has a reserved node's Reservation ID.
const LabelReservation = "karpenter.k8s.aws/capacity-reservation-id"

// Reservation is capacity that is paid for in advance. Offerings with one ID share it.
type Reservation struct {
	ID string
	// Capacity is how many of this cluster's nodes it can hold, those that run in it included.
	Capacity int64
}

// Label returns the value that a node bought through the offering has for key.
func (t *InstanceType) Label(offering *Offering, key string) (string, bool) {
	if value, ok := offering.Labels[key]; ok {
		return value, true
	}
	value, ok := t.Labels[key]
	return value, ok
}

// Choice is an instance type with one of its offerings.
type Choice struct {
	Type     *InstanceType
	Offering *Offering
}

// Order is what a NodeClaim asks of the cloud.
type Order struct {
	Requirements Requirements
	// Labels are the claim's own. They answer for keys that no type defines.
	Labels   map[string]string
	Requests Resources
}

// Choices returns the available offerings that fill the order, in catalog order.
func (o Order) Choices(types []*InstanceType) []Choice {
	return slices.DeleteFunc(o.AllChoices(types), func(c Choice) bool { return c.Offering.Unavailable })
}

// AllChoices is Choices with the offerings that cannot be bought just now.
func (o Order) AllChoices(types []*InstanceType) []Choice {
	var choices []Choice
	for _, t := range types {
		if !t.Allocatable.Covers(o.Requests) {
			continue
		}
		// What the type itself decides, such as a long list of names, is checked once.
		open, admitted := o.Requirements.Beyond(t.Labels)
		if !admitted {
			continue
		}
		for i := range t.Offerings {
			offering := &t.Offerings[i]
			label := func(key string) (string, bool) {
				if value, ok := t.Label(offering, key); ok {
					return value, true
				}
				value, ok := o.Labels[key]
				return value, ok
			}
			if open.Match(label) {
				choices = append(choices, Choice{t, offering})
			}
		}
	}
	return choices
}

// WithUnavailable returns the types with some offerings marked Unavailable. It copies what it changes.
func WithUnavailable(types []*InstanceType, out func(Choice) bool) []*InstanceType {
	marked := slices.Clone(types)
	for i, t := range types {
		for j := range t.Offerings {
			if t.Offerings[j].Unavailable || !out(Choice{t, &t.Offerings[j]}) {
				continue
			}
			if marked[i] == t {
				marked[i] = new(*t)
				marked[i].Offerings = slices.Clone(t.Offerings)
			}
			marked[i].Offerings[j].Unavailable = true
		}
	}
	return marked
}

// ClassTaints returns the taints that the types of one class come with.
func ClassTaints(types []*InstanceType) []corev1.Taint {
	if len(types) == 0 {
		return nil
	}
	return types[0].Taints
}
