package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// PodSelector picks pods by namespace and labels. The zero value picks none.
type PodSelector struct {
	Namespaces []string `json:",omitempty"`
	// ByNamespaceLabels adds the namespaces whose labels meet NamespaceLabels.
	ByNamespaceLabels bool         `json:",omitempty"`
	NamespaceLabels   Requirements `json:",omitempty"`
	Labels            Requirements `json:",omitempty"`
}

// Namespaces holds the labels of each namespace.
type Namespaces map[string]map[string]string

// Selects reports whether pods of this shape are picked.
func (s PodSelector) Selects(shape *Shape, namespaces Namespaces) bool {
	inScope := slices.Contains(s.Namespaces, shape.Namespace) ||
		s.ByNamespaceLabels && s.NamespaceLabels.Match(LookupIn(namespaces[shape.Namespace]))
	return inScope && s.Labels.Match(LookupIn(shape.Labels))
}

// Marker returns a requirement that lists labels, one of which every picked pod has.
func (s PodSelector) Marker() (Requirement, bool) {
	for _, r := range s.Labels {
		if r.Operator == corev1.NodeSelectorOpIn {
			return r, true
		}
	}
	return Requirement{}, false
}

// LookupIn looks labels up in a map.
func LookupIn(labels map[string]string) LabelLookup {
	return func(key string) (string, bool) {
		value, ok := labels[key]
		return value, ok
	}
}
