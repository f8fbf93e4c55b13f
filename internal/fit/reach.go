package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// Reach is the nodes that some node terms and tolerations allow. Most pods
// share one of a few, so each is worked out once.
type Reach struct {
	// ID numbers the reaches of a market in the order in which they arose.
	ID     int
	Offers Set

	terms       model.NodeTerms
	tolerations []corev1.Toleration
	picky       bool
	hosts       []*Host
	cells       map[string][]*Cell
}

func (m *Market) reachOf(terms model.NodeTerms, tolerations []corev1.Toleration, picky bool) *Reach {
	var key strings.Builder
	for _, term := range terms {
		writeRequirements(&key, term)
	}
	for _, t := range tolerations {
		writeFields(&key, t.Key, string(t.Operator), t.Value, string(t.Effect))
	}
	if picky {
		key.WriteString("picky")
	}
	if reach, ok := m.reaches[key.String()]; ok {
		return reach
	}

	reach := &Reach{
		ID:     len(m.reaches),
		Offers: m.matching(terms).And(m.tolerating(tolerations, picky)),
		terms:  terms, tolerations: tolerations, picky: picky,
		cells: map[string][]*Cell{},
	}
	for _, host := range m.Hosts {
		if reach.covers(host.Site) {
			reach.hosts = append(reach.hosts, host)
		}
	}
	m.reaches[key.String()] = reach
	return reach
}

func (r *Reach) covers(site *Site) bool {
	_, repelled := repelledBy(site.taints, r.tolerations, r.picky)
	return !repelled && r.terms.Match(site.label)
}

// narrowed adds requirements to each of the terms.
func narrowed(terms model.NodeTerms, extra model.Requirements) model.NodeTerms {
	if len(terms) == 0 {
		return model.NodeTerms{extra}
	}
	out := make(model.NodeTerms, len(terms))
	for i, term := range terms {
		out[i] = slices.Concat(term, extra)
	}
	return out
}

// Admits reports whether a node's labels and taints let a pod in.
func Admits(shape *model.Shape, label model.LabelLookup, taints []corev1.Taint) bool {
	return (&Reach{terms: shape.PlacementTerms(), tolerations: shape.Tolerations}).covers(&Site{label: label, taints: taints})
}
