package fit

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// Site is where a node stands in the cluster's topology: its labels and taints.
type Site struct {
	label  model.LabelLookup
	taints []corev1.Taint
	// known has the site's domains by the id of their partition.
	known []int
}

// partition divides nodes into domains by one label. Nodes outside its scope belong to none.
type partition struct {
	id    int
	key   string
	scope *Reach
	// anyTaint admits nodes to the scope whatever their taints.
	anyTaint bool
	// domains numbers the label's values as they are met.
	domains map[string]int
}

const noDomain, unknownDomain = -1, -2

func (p *partition) domain(value string) int {
	domain, ok := p.domains[value]
	if !ok {
		domain = len(p.domains)
		p.domains[value] = domain
	}
	return domain
}

func (s *Site) domainIn(p *partition) int {
	for len(s.known) <= p.id {
		s.known = append(s.known, unknownDomain)
	}
	if domain := s.known[p.id]; domain != unknownDomain {
		return domain
	}
	domain := noDomain
	if value, ok := s.label(p.key); ok && (p.anyTaint && p.scope.terms.Match(s.label) || p.scope.covers(s)) {
		domain = p.domain(value)
	}
	s.known[p.id] = domain
	return domain
}

// Cell is offers that a class may use and that stand in the same domain of
// every partition that the class counts in, so that any of them will do.
// Some may be unavailable just now.
type Cell struct {
	Reach  *Reach
	Offers Set
	Site   *Site
}

// cellsOf splits a class's viable offers into cells. Classes that are alike share them.
func (m *Market) cellsOf(class *Class) []*Cell {
	var key strings.Builder
	for _, tie := range class.siteTies {
		writeNumber(&key, tie.group.partition.id)
	}
	unsuitable := m.unsuitableLoads(class)
	for _, load := range unsuitable {
		writeNumber(&key, -1-load)
	}
	if cells, ok := class.reach.cells[key.String()]; ok {
		return cells
	}

	offers := class.reach.Offers.And(m.viable)
	for _, load := range unsuitable {
		offers = offers.andNot(m.daemonLoads[load].offers)
	}
	parts := split([]Set{offers})
	for _, tie := range class.siteTies {
		p := tie.group.partition
		inScope := p.scope.Offers
		if p.anyTaint {
			inScope = m.matching(p.scope.terms)
		}
		parts = split(split(parts, inScope), m.index(p.key).sets...)
	}
	cells := make([]*Cell, len(parts))
	for i, part := range parts {
		sample := &m.Offers[part.first()]
		cells[i] = &Cell{Reach: class.reach, Offers: part, Site: &Site{label: sample.Label, taints: sample.Pool.Taints}}
	}
	class.reach.cells[key.String()] = cells
	return cells
}
