package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// antiAffinityTies ties a shape to the pods that it must, or would rather, keep away from.
func (t *topology) antiAffinityTies(shape *model.Shape, withPreferred bool) []tie {
	var ties []tie
	strength := ladderOf(shape).antiAffinity
	for _, term := range shape.AntiAffinity {
		rule := Group{kind: kindCap, description: "pod anti-affinity over " + term.Key, selectors: []model.PodSelector{term.Selector}}
		own := tie{holds: true, strength: required}
		if term.Preferred {
			if !withPreferred {
				continue
			}
			strength++
			own.strength = strength
			if term.Key != corev1.LabelHostname {
				// There is always another host, but not another zone: one pod's
				// mere wish must not leave the pods that it selects without a place.
				rule.kind = kindAvoid
			}
		}
		rule.partition = t.everywhere(term.Key)
		if term.Selector.Selects(shape, t.namespaces) {
			rule.Limit = 1 // the holder itself
		}
		own.group = t.group(rule, 0)
		ties = append(ties, own)
	}
	return ties
}

// capacity returns how many more pods with this tie a cap lets into a domain.
func capacity(t tie, here census) int {
	spare := t.group.Limit - here.selected
	switch {
	case !t.holds && (here.holders == 0 || t.group.kind == kindAvoid):
		return Unbounded
	case t.selected:
		return max(spare, 0)
	case spare < 0:
		return 0
	default:
		return Unbounded
	}
}

// Repelled reports whether anti-affinity or a host port keeps the class off a node.
func (c *Class) Repelled(site *Site, tally *Tally) bool {
	return slices.ContainsFunc(c.hostTies, func(t tie) bool {
		return t.group.kind == kindCap && !t.group.spreads && capacity(t, tally.of(t.group)) == 0
	}) || slices.ContainsFunc(c.siteTies, func(t tie) bool {
		domain := site.domainIn(t.group.partition)
		return t.group.kind == kindCap && domain != noDomain && capacity(t, *t.group.in(domain)) == 0
	})
}
