// Package pack chooses the cheapest set of new nodes for pods whose domains are settled.
//
// Each pod is given a value: what its resources cost in the cheapest fractional
// fleet, read off the dual of a small linear program. One trial node of each
// undominated offer is filled for value, the best value per dollar is bought,
// and that pattern is repeated while its pods last. As the mix of remaining
// pods shifts, the values are worked out again. Tidy then merges what the
// greedy choice left in pieces.
package pack

import (
	"container/heap"

	"tenon.sh/tenon/internal/fit"
)

// revalueBelow is the share of the pods' value that may be left before they are valued again.
const revalueBelow = 0.8

// Item is pods of one class that must all go to offers of one cell.
type Item struct {
	Class *fit.Class
	Cell  *fit.Cell
	// Left is how many still have no node.
	Left int
}

// Fleet is the new nodes of one plan.
type Fleet struct {
	Market *fit.Market
	// Headroom is what the pools' limits leave, after the nodes.
	Headroom fit.Headroom
	Nodes    []*Node
}

func (f *Fleet) packBy(cost tariff, items []*Item, weight int) {
	p := newPacker(f, cost, items, weight)
	for p.revalue() {
		for goal := p.valueLeft * revalueBelow; p.valueLeft > goal; {
			best := p.bestPattern()
			if best == nil {
				return
			}
			for p.buy(best) && p.valueLeft > goal {
			}
		}
	}
}

// packer is the state of one packing.
type packer struct {
	fleet *Fleet
	// buckets are sorted in the order in which a node is first filled.
	buckets    []*bucket
	candidates []*candidate
	// scarce are the caps that are priced like resources.
	scarce    []*fit.Group
	queue     queue
	valueLeft float64
	trial     trial
}

func newPacker(fleet *Fleet, cost tariff, items []*Item, weight int) *packer {
	p := &packer{fleet: fleet, scarce: scarcestCaps(items)}
	p.buckets = bucketsOf(items, p.scarce)
	p.candidates = p.undominated(cost, weight)
	return p
}

// bestPattern returns the filled node with the most value per dollar, or nil.
// A candidate's yield only falls as pods run out, so an old figure is an upper
// bound, and only the head of the queue needs filling again.
func (p *packer) bestPattern() *candidate {
	for _, c := range p.queue {
		c.fresh = false
	}
	for len(p.queue) > 0 {
		head := p.queue[0]
		if head.fresh {
			return head
		}
		head.fresh = true
		if p.fleet.Headroom.Allows(head.offer) && p.fill(head) {
			heap.Fix(&p.queue, 0)
		} else {
			heap.Pop(&p.queue)
		}
	}
	return nil
}

// buy adds one node of the candidate's pattern, if its pods and the limits last.
func (p *packer) buy(c *candidate) bool {
	if !p.fleet.Headroom.Allows(c.offer) {
		return false
	}
	p.trial.start(c.offer.Room)
	for _, part := range c.pattern {
		if p.trial.take(part.bucket, part.count) < part.count {
			p.trial.undo()
			return false
		}
	}
	node := p.fleet.Open(c.index)
	for _, drawn := range p.trial.drawn {
		node.Add(drawn.item.Class, drawn.item.Cell, drawn.count)
		drawn.bucket.dropSpent()
	}
	p.valueLeft -= p.trial.value
	return true
}
