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
	Loads   []Load
}

// Load is some pods of one class on a node.
type Load struct {
	Class *fit.Class
	Cell  *fit.Cell
	Count int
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

// Add puts pods on the node. The caller has checked that they may go there.
func (n *Node) Add(class *fit.Class, cell *fit.Cell, count int) {
	n.Used.Add(class.Demand, count)
	n.Tally.Add(class, count)
	if i := slices.IndexFunc(n.Loads, func(l Load) bool { return l.Class == class && l.Cell == cell }); i >= 0 {
		n.Loads[i].Count += count
		return
	}
	switch {
	case n.Allowed == nil:
		n.Allowed = cell.Offers
	case !slices.ContainsFunc(n.Loads, func(l Load) bool { return l.Cell == cell }):
		n.Allowed = n.Allowed.And(cell.Offers)
	}
	n.Loads = append(n.Loads, Load{class, cell, count})
}

// Replacement returns the best of the offers that holds a load and that the
// limits allow in place of the given nodes, or -1.
func (f *Fleet) Replacement(offers fit.Set, load fit.Vector, nodes ...*Node) int {
	for _, node := range nodes {
		f.Headroom.Buy(f.OfferOf(node), -1)
	}
	best := f.Market.Cheapest(offers, load, f.Headroom.Allows)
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
