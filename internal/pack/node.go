package pack

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// Node is a node that the plan would launch.
type Node struct {
	// Offer is the index of what the plan expects to buy.
	Offer int
	// Allowed are the offers that all of its pods accept, whatever their size.
	Allowed fit.Set
	Used    fit.Vector
	Tally   fit.Tally
	Loads   []fit.Load

	// worth is what its pods would cost in the cheapest fractional fleet.
	worth float64
}

// Open adds an empty node of an offer.
func (f *Fleet) Open(offer int) *Node {
	node := &Node{Offer: offer, Used: make(fit.Vector, len(f.Market.Dimensions))}
	f.Headroom.Buy(f.OfferOf(node), 1)
	f.Nodes = append(f.Nodes, node)
	return node
}

// OfferOf returns what the plan expects to buy for a node.
func (f *Fleet) OfferOf(node *Node) *fit.Offer { return &f.Market.Offers[node.Offer] }

// Add puts pods on a node. The caller has checked that they may go there.
func (f *Fleet) Add(n *Node, load fit.Load) {
	n.Used.Add(load.Class.Demand, load.Count)
	n.Tally.Add(load.Class, load.Count)
	if n.Allowed == nil {
		n.Allowed = load.Cell.Offers
	}
	n.Allowed = f.Market.Both(n.Allowed, load.Cell.Offers)
	n.Loads = withLoad(n.Loads, load)
}

// withLoad adds to a list in place. A negative count takes pods away.
func withLoad(loads []fit.Load, load fit.Load) []fit.Load {
	for i := range loads {
		if l := &loads[i]; l.Class == load.Class && l.Cell == load.Cell {
			l.Count += load.Count
			if l.Count == 0 {
				return slices.Delete(loads, i, i+1)
			}
			return loads
		}
	}
	return append(loads, load)
}

// Replacement returns the best of the offers that holds the pods of some nodes
// and the extra ones, and that the limits allow in place of those nodes, or -1.
func (f *Fleet) Replacement(offers fit.Set, extra []fit.Load, nodes ...*Node) int {
	f.scratch = append(f.scratch[:0], nodes[0].Used...)
	for _, node := range nodes[1:] {
		f.scratch.Add(node.Used, 1)
	}
	for _, load := range extra {
		f.scratch.Add(load.Class.Demand, load.Count)
	}
	for _, node := range nodes {
		f.Headroom.Buy(f.OfferOf(node), -1)
	}
	var loads []fit.Load
	best := f.Market.Cheapest(offers, f.scratch, func(i int) bool {
		offer := &f.Market.Offers[i]
		if offer.Choosy() && loads == nil {
			for _, node := range nodes {
				loads = append(loads, node.Loads...)
			}
			loads = append(loads, extra...)
		}
		return f.Headroom.Allows(offer) && f.Market.Varied(i, loads, f.scratch)
	})
	for _, node := range nodes {
		f.Headroom.Buy(f.OfferOf(node), 1)
	}
	return best
}

// Retype changes what a node is bought as.
func (f *Fleet) Retype(node *Node, offer int) {
	f.Headroom.Buy(f.OfferOf(node), -1)
	node.Offer = offer
	f.Headroom.Buy(f.OfferOf(node), 1)
}
