package pack

import (
	"cmp"
	"slices"
)

// mergeWindow is how many of its neighbours in price a node is tried with.
const mergeWindow = 24

// Tidy gives each node the cheapest offer of its weight, and merges nodes wherever
// one node holds the pods of two for no more money.
// A tie goes to the single node, which saves a disk and a set of DaemonSets.
func (f *Fleet) Tidy() {
	for _, node := range f.Nodes {
		f.Retype(node, f.Replacement(node.Allowed.And(f.Market.Tier(f.OfferOf(node).Pool.Weight)), node.Used, node))
	}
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
		offers := node.Allowed.And(partner.Allowed).And(f.Market.Tier(max(own.Pool.Weight, other.Pool.Weight)))
		offer := f.Replacement(f.Market.UpTo(offers, own.Price+other.Price), node.Used.Plus(partner.Used), node, partner)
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
		best.Add(load.Class, load.Cell, load.Count)
	}
	f.Headroom.Buy(f.OfferOf(node), -1)
	f.Retype(best, bestOffer)
	return true
}
