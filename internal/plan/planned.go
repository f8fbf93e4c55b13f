package plan

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/pack"
)

// Pods tied to a host by affinity cannot wait for the packer: a follower needs
// to know its leader's node. So each leader that is awaited gets a node at
// once, followers make those nodes grow, and Tidy merges them afterwards.

// awaited reports whether a follower still lacks a node that has a pod of the class.
func (p *planner) awaited(class *fit.Class) bool {
	return len(p.followers) > 0 && slices.ContainsFunc(class.Leads(), func(group *fit.Group) bool { return p.followers[group] > 0 })
}

// seatAlone opens a node for one pod.
func (p *planner) seatAlone(c *cohort, chosen *choice) bool {
	var empty fit.Tally
	if empty.Admits(c.class) == 0 {
		return false
	}
	for _, group := range c.class.Leads() {
		p.followers[group]--
	}
	p.fleet.Add(p.fleet.Open(chosen.offer), fit.Load{Class: c.class, Cell: chosen.cell, Count: 1})
	c.seat(c.class, chosen.cell.Site, 1)
	return true
}

// seatOnPlanned seats one pod on a node of this plan: in spare room if there is
// any, else, with grow, on the node that is cheapest once it has grown.
func (p *planner) seatOnPlanned(c *cohort, grow bool) bool {
	if len(p.fleet.Nodes) == 0 || !grow && p.awaited(c.class) {
		return false
	}
	var best struct {
		node  *pack.Node
		cell  *fit.Cell
		offer int
	}
	nodes := p.plannedWithRoom(c.class, grow)
	for _, cell := range c.class.Cells {
		if !c.class.AdmittedAt(cell.Site) {
			continue
		}
		for _, node := range nodes {
			offer := p.offerWith(node, c.class, cell, grow)
			if offer >= 0 && (best.node == nil || offer == node.Offer || offer < best.offer) {
				best.node, best.cell, best.offer = node, cell, offer
			}
			if offer == node.Offer {
				break
			}
		}
		if best.node != nil && best.offer == best.node.Offer {
			break
		}
	}
	if best.node == nil {
		return false
	}
	p.grown = p.grown || best.offer != best.node.Offer && len(p.fleet.Headroom) > 0
	p.fleet.Retype(best.node, best.offer)
	p.fleet.Add(best.node, fit.Load{Class: c.class, Cell: best.cell, Count: 1})
	c.seat(c.class, best.cell.Site, 1)
	return true
}

// plannedWithRoom lists the nodes of this plan that have room for a pod of the class, or could grow to.
func (p *planner) plannedWithRoom(class *fit.Class, grow bool) []*pack.Node {
	var nodes []*pack.Node
	for _, node := range p.fleet.Nodes {
		room := p.fleet.OfferOf(node).Room
		if room.CoversBoth(node.Used, class.Demand) || grow && p.leewayOf(node).room.CoversBoth(node.Used, class.Demand) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// offerWith returns what a node would be bought as with one more pod, or -1.
func (p *planner) offerWith(node *pack.Node, class *fit.Class, cell *fit.Cell, grow bool) int {
	if node.Tally.Admits(class) == 0 {
		return -1
	}
	return p.offerFor(node, class, cell, grow)
}

// offerFor is offerWith without the rules between pods.
func (p *planner) offerFor(node *pack.Node, class *fit.Class, cell *fit.Cell, grow bool) int {
	extra, used := []fit.Load{{Class: class, Cell: cell, Count: 1}}, node.Used.Plus(class.Demand)
	switch {
	case cell.Offers.Has(node.Offer) && p.fleet.OfferOf(node).Room.Covers(used) && p.market.Varied(node.Offer, append(extra, node.Loads...), used):
		return node.Offer
	case grow:
		offer := p.fleet.Replacement(p.market.Both(p.market.Both(node.Allowed, cell.Offers), p.leewayOf(node).offers), extra, node)
		if offer < 0 && p.grown {
			p.grown = false
			clear(p.leeways)
		}
		return offer
	default:
		return -1
	}
}
