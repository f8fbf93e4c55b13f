package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// spreadTies ties a shape to the pods that it is spread among.
func (t *topology) spreadTies(shape *model.Shape) []tie {
	var ties []tie
	strength := ladderOf(shape).spreads
	for _, spread := range shape.Spreads {
		own := tie{holds: true, strength: required, maxSkew: spread.MaxSkew, minDomains: spread.MinDomains}
		if spread.Preferred {
			strength++
			own.strength = strength
		}
		rule := Group{description: "topology spread over " + spread.Key, selectors: []model.PodSelector{spread.Selector}, spreads: true}
		if spread.Key == corev1.LabelHostname {
			// An empty host can always be launched, so the least count is zero.
			rule.kind, rule.Limit = kindCap, spread.MaxSkew
			own.group = t.group(rule, 0)
		} else {
			reach := t.market.reachOf(shape.NodeTerms, shape.Tolerations, false)
			rule.kind, rule.partition = kindSpread, t.spreadPartition(shape, spread)
			rule.domains = t.domainsOf(spreadScope{rule.partition, reach})
			own.group = t.group(rule, reach.ID)
		}
		ties = append(ties, own)
	}
	return ties
}

// spreadPartition applies the inclusion policies. kube-scheduler also passes
// over a node that lacks the key of any of the pod's required spreads.
func (t *topology) spreadPartition(shape *model.Shape, spread model.Spread) *partition {
	var terms model.NodeTerms
	if spread.HonorNodeTerms {
		terms = shape.NodeTerms
	}
	for _, other := range shape.Spreads {
		if !other.Preferred && other.Key != spread.Key && other.Key != corev1.LabelHostname {
			terms = narrowed(terms, model.Requirements{{Key: other.Key, Operator: corev1.NodeSelectorOpExists}})
		}
	}
	var tolerations []corev1.Toleration
	if spread.HonorTaints {
		tolerations = shape.Tolerations
	}
	return t.partition(partitionKey{key: spread.Key, scope: t.market.reachOf(terms, tolerations, false), anyTaint: !spread.HonorTaints})
}

type spreadScope struct {
	partition *partition
	reach     *Reach
}

// domainsOf lists the domains that have a node, and those in which the pod's pools could launch one.
func (t *topology) domainsOf(scope spreadScope) []int {
	if domains, ok := t.spreadDomains[scope]; ok {
		return domains
	}
	var domains []int
	index := t.market.index(scope.partition.key)
	launchable := scope.reach.Offers.And(t.market.matching(scope.partition.scope.terms))
	for i, value := range index.values {
		if !index.sets[i].And(launchable).Empty() {
			domains = append(domains, scope.partition.domain(value))
		}
	}
	for _, host := range t.market.Hosts {
		if domain := host.Site.domainIn(scope.partition); domain != noDomain && !slices.Contains(domains, domain) {
			domains = append(domains, domain)
		}
	}
	t.spreadDomains[scope] = domains
	return domains
}

// withinSkew reports whether a holder may join a domain.
func withinSkew(t tie, here census) bool {
	least := 0
	if domains := t.group.domains; len(domains) >= max(t.minDomains, 1) {
		least = Unbounded
		for _, domain := range domains {
			least = min(least, t.group.in(domain).selected)
		}
	}
	if t.selected {
		here.selected++
	}
	return here.selected-least <= t.maxSkew
}
