package pack

import (
	"cmp"
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// mergeWindow is how many of its neighbours in price a node is tried with.
const mergeWindow = 24

// cheapen gives each node the cheapest offer of its weight.
func (f *Fleet) cheapen() {
	for _, node := range f.Nodes {
		if offer := f.Replacement(f.Market.Both(node.Allowed, f.Market.Tier(f.OfferOf(node).Pool.Weight)), nil, node); offer >= 0 {
			f.Retype(node, offer)
		}
	}
}

// merge joins nodes wherever one holds the pods of two for no more money.
// A tie goes to the single node, which saves a disk and a set of DaemonSets.
func (f *Fleet) merge() {
	for merged := true; merged; {
		slices.SortStableFunc(f.Nodes, func(a, b *Node) int { return cmp.Compare(f.OfferOf(a).Price, f.OfferOf(b).Price) })
		var kept []*Node
		for _, node := range f.Nodes {
			if !f.mergeIntoBest(node, kept[max(len(kept)-mergeWindow, 0):]) {
				kept = append(kept, node)
			}
		}
		merged, f.Nodes = len(kept) < len(f.Nodes), kept
	}
}

// mergeIntoBest moves a node's pods to the partner with which that saves the most.
func (f *Fleet) mergeIntoBest(node *Node, partners []*Node) bool {
	var best *Node
	bestOffer, bestSaving := -1, int64(-1)
	for _, partner := range partners {
		own, other := f.OfferOf(node), f.OfferOf(partner)
		if !node.Tally.CanMerge(&partner.Tally) {
			continue
		}
		offers := f.Market.Both(f.Market.Both(node.Allowed, partner.Allowed), f.Market.Tier(max(own.Pool.Weight, other.Pool.Weight)))
		if least := f.Market.Cheapest(offers, node.Used.Plus(partner.Used), fit.Any); least < 0 || f.Market.Offers[least].Price > own.Price+other.Price {
			continue
		}
		offer := f.Replacement(offers, nil, node, partner)
		if offer < 0 {
			continue
		}
		if saving := int64(own.Price + other.Price - f.Market.Offers[offer].Price); saving > bestSaving {
			best, bestOffer, bestSaving = partner, offer, saving
		}
	}
	if best == nil {
		return false
	}
	for _, load := range node.Loads {
		f.Add(best, load)
	}
	best.worth += node.worth
	f.Headroom.Buy(f.OfferOf(node), -1)
	f.Retype(best, bestOffer)
	return true
}
