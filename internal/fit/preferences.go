package fit

import "tenon.sh/tenon/internal/model"

// ladder is the order in which a pod gives up its preferences: pod affinity,
// pod anti-affinity, node affinity (each heaviest first), spreads, and last the
// wish to avoid PreferNoSchedule taints. Each field is the number of steps
// that come before that kind.
type ladder struct {
	affinity, antiAffinity, nodes, spreads, taints int
}

func ladderOf(shape *model.Shape) ladder {
	var l ladder
	l.antiAffinity = l.affinity + preferredTerms(shape.Affinity)
	l.nodes = l.antiAffinity + preferredTerms(shape.AntiAffinity)
	l.spreads = l.nodes + len(shape.PreferredNodes)
	l.taints = l.spreads
	for _, spread := range shape.Spreads {
		if spread.Preferred {
			l.taints++
		}
	}
	return l
}

func preferredTerms(terms []model.PodTerm) int {
	preferred := 0
	for _, term := range terms {
		if term.Preferred {
			preferred++
		}
	}
	return preferred
}

// Strict returns the class that insists on all of a shape's preferences.
func (m *Market) Strict(shape *model.Shape) *Class { return m.classOf(shape, 0) }

// Indifferent returns the class that has given up all preferences but avoiding PreferNoSchedule taints.
func (m *Market) Indifferent(shape *model.Shape) *Class {
	return m.classOf(shape, ladderOf(shape).taints)
}

// Required returns the class that keeps only the rules that kube-scheduler enforces.
func (c *Class) Required() *Class {
	if c.Relaxed() == nil {
		return c
	}
	return c.market.classOf(c.Shape, ladderOf(c.Shape).taints+1)
}

// Relaxed returns the class that gives up one more preference, or nil if none is left.
func (c *Class) Relaxed() *Class {
	last := ladderOf(c.Shape).taints
	if c.given > last || c.given == last && !c.market.softTaints {
		return nil
	}
	return c.market.classOf(c.Shape, c.given+1)
}

// reachAfter applies the heaviest node preference that has not been given up.
func (m *Market) reachAfter(shape *model.Shape, given int) *Reach {
	l, terms := ladderOf(shape), shape.PlacementTerms()
	if next := max(given-l.nodes, 0); next < len(shape.PreferredNodes) {
		terms = narrowed(terms, shape.PreferredNodes[next])
	}
	return m.reachOf(terms, shape.Tolerations, m.softTaints && given <= l.taints)
}

// HasPreferences reports whether a shape has any that Indifferent gives up.
func HasPreferences(shape *model.Shape) bool { return ladderOf(shape).taints > 0 }
