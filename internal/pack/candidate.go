package pack

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// candidate is an offer worth trying, with the best filling last found for it.
type candidate struct {
	index    int
	offer    *fit.Offer
	cost     float64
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

// audience is the cells that accept some offers, and so the pods that those offers could hold.
type audience struct {
	cells map[*fit.Cell]bool
	// buckets are those of the cells, in the packer's order.
	buckets    []*bucket
	candidates []*candidate
}

// undominated drops an offer if a cheaper one is accepted by the same pods and has
// at least as much useful room. A few thousand offers come down to a few dozen.
func (p *packer) undominated(cost tariff, offers []int) []*candidate {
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
	audiences := map[standing]*audience{}
	accepts, useful := make([]byte, len(cells)), slices.Clone(total)
	affordable := p.affordable(cost, offers)
	for i := range affordable {
		c := &affordable[i]
		if !markAccepting(accepts, cells, c.index) {
			continue
		}
		key := standingOf(c.offer, accepts)
		c.audience = audiences[key]
		if c.audience == nil {
			c.audience = &audience{cells: map[*fit.Cell]bool{}}
			for j, cell := range cells {
				c.audience.cells[cell] = accepts[j] == 1
			}
			audiences[key] = c.audience
		}
		for d := range useful {
			useful[d] = min(c.offer.Room[d], total[d])
		}
		if !slices.ContainsFunc(c.audience.candidates, func(cheaper *candidate) bool { return cheaper.offer.Room.Covers(useful) }) {
			c.audience.candidates = append(c.audience.candidates, c)
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// affordable lists the offers that the limits allow, cheapest first.
func (p *packer) affordable(cost tariff, offers []int) []candidate {
	all := make([]candidate, 0, len(offers))
	for _, i := range offers {
		if offer := &p.fleet.Market.Offers[i]; p.fleet.Headroom.Allows(offer) {
			all = append(all, candidate{index: i, offer: offer, cost: cost(offer)})
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	return all
}

// standing is what, besides room and price, decides whether one offer can stand in for another.
type standing struct {
	accepts string
	// A limit may shut one pool, or a reservation run out, while another stays open.
	pool        *model.Pool
	reservation *model.Reservation
	// Under minValues it matters which other types are on sale beside the offer, and under a limit which are no larger.
	aisle string
}

func standingOf(offer *fit.Offer, accepts []byte) standing {
	s := standing{accepts: string(accepts), reservation: offer.Offering.Reservation}
	if len(offer.Pool.Limits) > 0 {
		s.pool = offer.Pool
	}
	if !offer.Choosy() {
		return s
	}
	s.aisle = offer.Offering.CapacityType
	if slices.ContainsFunc(offer.Pool.Requirements, func(r model.Requirement) bool { return r.MinValues > 1 }) {
		s.pool, s.aisle = offer.Pool, s.aisle+offer.Offering.Zone
		for _, name := range slices.Sorted(maps.Keys(offer.Pool.Limits)) {
			s.aisle += " " + strconv.FormatInt(offer.Type.Capacity[name], 10)
		}
	}
	return s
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
