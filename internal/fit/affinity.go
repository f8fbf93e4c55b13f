package fit

import "tenon.sh/tenon/internal/model"

// affinityTies ties a shape to the pods that it must or would rather be near.
// As in kube-scheduler, a pod counts for the required terms only if it meets them all.
func (t *topology) affinityTies(shape *model.Shape) []tie {
	var allRequired []model.PodSelector
	for _, term := range shape.Affinity {
		if !term.Preferred {
			allRequired = append(allRequired, term.Selector)
		}
	}
	var ties []tie
	strength := ladderOf(shape).affinity
	for _, term := range shape.Affinity {
		rule := Group{kind: kindAffinity, description: "pod affinity over " + term.Key, partition: t.everywhere(term.Key), selectors: allRequired}
		own := tie{holds: true, strength: required}
		if term.Preferred {
			strength++
			rule.selectors, own.strength = []model.PodSelector{term.Selector}, strength
		}
		own.group = t.group(rule, 0)
		ties = append(ties, own)
	}
	return ties
}

// attracts reports whether a holder may join a domain. The first pod of a
// group that selects itself may start anywhere.
func attracts(t tie, here census) bool {
	return here.selected > 0 || t.selected && t.group.total == 0
}
