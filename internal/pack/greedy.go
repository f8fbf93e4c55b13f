package pack

import (
	"container/heap"

	"tenon.sh/tenon/internal/fit"
)

// revalueBelow is the share of the pods' value that may be left before they are valued again.
const revalueBelow = 0.8

// packer is the state of one packing.
type packer struct {
	fleet *Fleet
	// buckets are sorted in the order in which a node is first filled.
	buckets    []*bucket
	candidates []*candidate
	// scarce are the caps that are priced like resources. binding has bit i set if the i-th has a price.
	scarce    []*fit.Group
	binding   uint
	queue     queue
	valueLeft float64
	trial     trial
}

func newPacker(fleet *Fleet, cost tariff, items []*Item, offers []int) *packer {
	p := &packer{fleet: fleet, scarce: scarcestCaps(items), trial: trial{market: fleet.Market}}
	p.buckets = bucketsOf(items, p.scarce)
	p.candidates = p.undominated(cost, offers)
	p.revalue()
	for _, b := range p.buckets {
		b.worth = b.value
	}
	return p
}

func (p *packer) buyGreedily() {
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
	p.trial.start(c)
	for _, part := range c.pattern {
		if p.trial.take(part.bucket, part.count) < part.count {
			p.trial.undo()
			return false
		}
	}
	p.keepTrial()
	return true
}

// keepTrial buys the node that the trial has filled.
func (p *packer) keepTrial() {
	node := p.fleet.Open(p.trial.offer)
	for _, drawn := range p.trial.drawn {
		p.fleet.Add(node, fit.Load{Class: drawn.item.Class, Cell: drawn.item.Cell, Count: drawn.count})
		node.worth += drawn.bucket.worth * float64(drawn.count)
		drawn.bucket.dropSpent()
	}
	p.valueLeft -= p.trial.value
}
