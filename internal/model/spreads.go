package model

import "slices"

// DefaultSpreads are those that kube-scheduler gives a pod which has none of its own. The zero value gives none.
type DefaultSpreads struct {
	// Constraints have no selectors. A pod is spread among those that its Services and its owner all select.
	Constraints []Spread
	// Services and Owners have the selectors, by namespace.
	Services map[string][]Requirements
	Owners   map[string]map[Owner]Requirements
}

// constrain returns a copy of the shape with the constraints, if any Service or its owner selects it.
func (d DefaultSpreads) constrain(shape *Shape, owner Owner) *Shape {
	selector, owned := d.Owners[shape.Namespace][owner]
	for _, service := range d.Services[shape.Namespace] {
		if service.Match(LookupIn(shape.Labels)) {
			selector = slices.Concat(selector, service)
		}
	}
	spread := *shape
	if len(selector) > 0 {
		for _, constraint := range d.Constraints {
			constraint.Selector = PodSelector{Namespaces: []string{shape.Namespace}, Labels: selector}
			spread.Spreads = append(spread.Spreads, constraint)
		}
	}
	if !owned { // A pod of the same shape may have an owner.
		spread.distinguish("no owner")
	}
	return &spread
}
