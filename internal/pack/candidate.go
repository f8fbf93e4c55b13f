package pack

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// candidate is an offer worth trying, with the best filling last found for it.
type candidate struct {
	index    int
	offer    *fit.Offer
	audience *audience
	pattern  []part
	// yield is the pattern's value per dollar, or an upper bound on it unless fresh.
	yield float64
	fresh bool
}

type part struct {
	bucket *bucket
	count  int
}

// price is never zero, so that free capacity has a finite yield.
func (c *candidate) price() float64 { return float64(c.offer.Price) + 1 }

// audience is the cells that accept some offers, and so the pods that those offers could hold.
type audience struct {
	cells map[*fit.Cell]bool
	// buckets are those of the cells, in the packer's order.
	buckets    []*bucket
	candidates []*candidate
}

// undominated drops each offer that the same pods accept as a cheaper one with
// at least as much useful room. A few thousand offers come down to a few dozen.
func (p *packer) undominated(weight int) []*candidate {
	market := p.fleet.Market
	var cells []*fit.Cell
	seen := map[*fit.Cell]bool{}
	total := make(fit.Vector, len(market.Dimensions))
	for _, b := range p.buckets {
		total.Add(b.demand, b.left)
		if !seen[b.cell] {
			seen[b.cell] = true
			cells = append(cells, b.cell)
		}
	}

	var candidates []*candidate
	audiences := map[string]*audience{}
	accepts, useful := make([]byte, len(cells)), slices.Clone(total)
	for i := range market.Offers {
		offer := &market.Offers[i]
		if offer.Pool.Weight != weight || offer.Offering.Unavailable || !markAccepting(accepts, cells, i) || !p.fleet.Headroom.Allows(offer) {
			continue
		}
		group := audiences[string(accepts)]
		if group == nil {
			group = &audience{cells: map[*fit.Cell]bool{}}
			for j, cell := range cells {
				group.cells[cell] = accepts[j] == 1
			}
			audiences[string(accepts)] = group
		}
		for d := range useful {
			useful[d] = min(offer.Room[d], total[d])
		}
		// Offers come cheapest first, so every earlier candidate costs no more.
		if !slices.ContainsFunc(group.candidates, func(c *candidate) bool { return c.offer.Room.Covers(useful) }) {
			c := &candidate{index: i, offer: offer, audience: group}
			group.candidates = append(group.candidates, c)
			candidates = append(candidates, c)
		}
	}
	return candidates
}

func markAccepting(accepts []byte, cells []*fit.Cell, offer int) (accepted bool) {
	for i, cell := range cells {
		accepts[i] = 0
		if cell.Offers.Has(offer) {
			accepts[i], accepted = 1, true
		}
	}
	return accepted
}

// queue is a heap of candidates, best yield first. On a tie the dearer, larger node wins.
type queue []*candidate

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q queue) Less(i, j int) bool {
	a, b := q[i], q[j]
	switch {
	case a.yield != b.yield:
		return a.yield > b.yield
	case a.offer.Price != b.offer.Price:
		return a.offer.Price > b.offer.Price
	default:
		return a.index < b.index
	}
}

func (q *queue) Push(x any) {
	if c, ok := x.(*candidate); ok {
		*q = append(*q, c)
	}
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
