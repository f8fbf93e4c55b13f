package pack

import (
	"cmp"
	"container/heap"
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// floorShare is the part of a family's cost that is spread evenly over all
// resources, so that no pod is worthless because what it needs is plentiful.
const floorShare = 0.001

// family is the buckets that may use the same instance types, in whichever
// domain. Each family is valued alone: a pod that needs a dear node is worth more.
type family struct {
	buckets []*bucket
	cells   []*fit.Cell
}

// revalue values the pods that are left and starts the queue afresh. It reports whether any are left.
func (p *packer) revalue() bool {
	p.buckets = slices.DeleteFunc(p.buckets, func(b *bucket) bool { return b.left == 0 })
	p.candidates = slices.DeleteFunc(p.candidates, func(c *candidate) bool { return !p.fleet.Headroom.Allows(c.offer) })
	for _, c := range p.candidates {
		c.yield, c.audience.buckets = 0, nil
	}
	p.valueLeft, p.binding = 0, 0
	for _, f := range familiesOf(p.buckets) {
		p.value(f)
	}

	// Pods under host rules and large pods are the hardest to place late.
	slices.SortStableFunc(p.buckets, func(a, b *bucket) int {
		if a.hosted != b.hosted {
			if a.hosted {
				return -1
			}
			return 1
		}
		return cmp.Compare(b.value, a.value)
	})
	for _, c := range p.candidates {
		if group := c.audience; group.buckets == nil {
			group.buckets = slices.DeleteFunc(slices.Clone(p.buckets), func(b *bucket) bool { return !group.cells[b.cell] })
		}
	}
	p.queue = slices.Clone(p.candidates)
	heap.Init(&p.queue)
	return p.valueLeft > 0
}

func familiesOf(buckets []*bucket) []*family {
	var families []*family
	byReach := map[*fit.Reach]*family{}
	for _, b := range buckets {
		f := byReach[b.cell.Reach]
		if f == nil {
			f = &family{}
			byReach[b.cell.Reach] = f
			families = append(families, f)
		}
		f.buckets = append(f.buckets, b)
		if !slices.Contains(f.cells, b.cell) {
			f.cells = append(f.cells, b.cell)
		}
	}
	return families
}

// value prices a family's resources and scarce caps, sets its pods' values,
// and raises each candidate's yield to the most that those pods could give it.
func (p *packer) value(f *family) {
	resources := len(p.fleet.Market.Dimensions)
	total := make([]float64, resources+len(p.scarce))
	for _, b := range f.buckets {
		for d := range total {
			total[d] += b.need(d) * float64(b.left)
		}
	}

	// Each row is the share of the family's needs that one node meets.
	var members []*candidate
	var rows [][]float64
	var prices []float64
	for _, c := range p.candidates {
		if !slices.ContainsFunc(f.cells, func(cell *fit.Cell) bool { return c.audience.cells[cell] }) {
			continue
		}
		row := make([]float64, len(total))
		for d, needed := range total {
			if needed > 0 {
				row[d] = min(p.supply(c, d)/needed, 1)
			}
		}
		members, rows, prices = append(members, c), append(rows, row), append(prices, c.cost)
	}

	worth := shadowPrices(rows, prices, len(total))
	var cost float64
	for _, w := range worth {
		cost += w
	}
	for d := range worth {
		if d >= resources && worth[d] > 0 {
			p.binding |= 1 << (d - resources)
		}
		worth[d] += cost * floorShare
	}
	for _, b := range f.buckets {
		b.value = 0
		for d, needed := range total {
			if needed > 0 {
				b.value += worth[d] * b.need(d) / needed
			}
		}
		p.valueLeft += b.value * float64(b.left)
	}
	for i, c := range members {
		for d, share := range rows[i] {
			c.yield += worth[d] * share / c.cost
		}
	}
}

// need is how much one pod takes of dimension d: a resource, or after those a scarce cap.
func (b *bucket) need(d int) float64 {
	if d < len(b.demand) {
		return float64(b.demand[d])
	}
	return float64(b.scarce >> (d - len(b.demand)) & 1)
}

func (p *packer) supply(c *candidate, d int) float64 {
	if room := c.offer.Room; d >= len(room) {
		return float64(p.scarce[d-len(room)].Limit)
	}
	return float64(max(c.offer.Room[d], 0))
}

// Appraise returns what one pod of each item costs in the cheapest fractional fleet of pools of one weight.
func (f *Fleet) Appraise(items []*Item, weight int) map[*Item]float64 {
	_, offers := f.onSale(weight)
	worth := map[*Item]float64{}
	for _, b := range newPacker(f, inMoney, items, offers).buckets {
		for _, item := range b.items {
			worth[item] = b.worth
		}
	}
	return worth
}
