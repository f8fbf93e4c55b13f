package fit

import (
	"slices"

	"tenon.sh/tenon/internal/model"
)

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

// Domain is one domain of an affinity over anything but hosts.
type Domain struct {
	group  *Group
	number int
}

// DomainsToFollowInto lists where the class could get a node, for each affinity that binds it.
func (c *Class) DomainsToFollowInto() []Domain {
	var domains []Domain
	for _, t := range c.siteTies {
		if t.group.kind != kindAffinity || !t.holds {
			continue
		}
		for _, cell := range c.Cells {
			domain := Domain{t.group, cell.Site.domainIn(t.group.partition)}
			if !slices.Contains(domains, domain) && c.market.Cheapest(cell.Offers, c.Demand, Any) >= 0 {
				domains = append(domains, domain)
			}
		}
	}
	return domains
}

// DomainsLedAt lists those into which a pod of the class, at a site, would let others follow.
func (c *Class) DomainsLedAt(site *Site) []Domain {
	var domains []Domain
	for _, t := range c.siteTies {
		if t.group.kind == kindAffinity && t.selected {
			domains = append(domains, Domain{t.group, site.domainIn(t.group.partition)})
		}
	}
	return domains
}
