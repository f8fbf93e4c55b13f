package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/pack"
)

// choice is a cell in which a class could get a new node.
type choice struct {
	cell *fit.Cell
	// offer is the best that holds one pod, or -1 once there is none.
	offer int
	item  *pack.Item
	// company is how many cohorts could follow the class here.
	company int
}

func (p *planner) choicesFor(class *fit.Class) []choice {
	choices := make([]choice, len(class.Cells))
	for i, cell := range class.Cells {
		choices[i] = choice{cell: cell, offer: p.affordable(class, cell)}
		for _, domain := range class.DomainsLedAt(cell.Site) {
			choices[i].company += p.reachable[domain]
		}
	}
	return choices
}

func (p *planner) affordable(class *fit.Class, cell *fit.Cell) int {
	accept := func(i int) bool { return p.fleet.Headroom.Allows(&p.market.Offers[i]) && class.Admitted(i, cell) }
	if len(p.fleet.Headroom)+len(p.quotas.most) == 0 {
		return p.market.Cheapest(cell.Offers, class.Demand, accept)
	}
	// Narrowing the set first spares a search of every offer for each pod that a limit leaves out.
	best, offers := -1, p.market.Both(cell.Offers, p.leewayOf(nil).offers)
	for _, pool := range p.market.Pools {
		if p.podsWithinLimits(pool, class) <= 0 {
			continue
		}
		if offer := p.market.Cheapest(p.market.Both(offers, p.market.OffersOf(pool)), class.Demand, accept); offer >= 0 && (best < 0 || offer < best) {
			best = offer
		}
	}
	return best
}

// bestChoice returns the admitted cell with the heaviest pool, then the most company, the lowest price and the least load.
func (p *planner) bestChoice(class *fit.Class, choices []choice) *choice {
	var best *choice
	for i := range choices {
		c := &choices[i]
		if c.offer >= 0 && len(p.fleet.Headroom)+len(p.quotas.most) > 0 {
			if offer := &p.market.Offers[c.offer]; p.podsWithinLimits(offer.Pool, class) <= 0 || !p.fleet.Headroom.Allows(offer) {
				c.offer, c.item = p.affordable(class, c.cell), nil
			}
		}
		if c.offer >= 0 && class.AdmittedAt(c.cell.Site) && (best == nil || p.compareChoices(c, best) < 0) {
			best = c
		}
	}
	return best
}

func (p *planner) compareChoices(x, y *choice) int {
	a, b := &p.market.Offers[x.offer], &p.market.Offers[y.offer]
	return cmp.Or(cmp.Compare(b.Pool.Weight, a.Pool.Weight), cmp.Compare(y.company, x.company),
		cmp.Compare(a.Price, b.Price), cmp.Compare(p.load[x.cell], p.load[y.cell]))
}

// seatOnNewNodes seats the next pods on capacity that has yet to be bought.
func (p *planner) seatOnNewNodes(c *cohort, choices []choice) bool {
	follows := len(c.class.Follows()) > 0
	patient := p.number < patientRounds && len(p.fleet.Headroom) > 0
	// Such pods take their nodes at once, ahead of those that are set aside.
	if patient && len(p.items) > 0 && p.foremost > c.shape.Priority && (follows || p.awaited(c.class)) {
		p.deferred[c] = true
		return false
	}
	if p.seatOnPlanned(c, follows) {
		return true
	}
	best := p.bestChoice(c.class, choices)
	switch {
	case best != nil && patient && p.heavierMayOpen(c.class, best):
		p.deferred[c] = true
		return false
	case best == nil:
		// At a limit on the number of nodes, a larger one may still be allowed.
		return p.number > 0 && p.seatOnPlanned(c, true)
	case follows || p.awaited(c.class):
		return p.seatAlone(c, best)
	default:
		p.setAside(c, best)
		return true
	}
}

// heavierMayOpen reports whether only what this round has sent there keeps a class out of a heavier pool than the chosen one.
func (p *planner) heavierMayOpen(class *fit.Class, chosen *choice) bool {
	weight := p.market.Offers[chosen.offer].Pool.Weight
	return weight < p.market.Pools[0].Weight && slices.ContainsFunc(class.Cells, func(cell *fit.Cell) bool {
		offer := p.market.Cheapest(p.market.Both(cell.Offers, p.leewayOf(nil).offers), class.Demand, func(i int) bool { return class.Admitted(i, cell) })
		return offer >= 0 && p.market.Offers[offer].Pool.Weight > weight && class.AdmittedAt(cell.Site)
	})
}

// setAside leaves the next pods to the packer, in the chosen cell.
func (p *planner) setAside(c *cohort, chosen *choice) {
	pool := p.market.Offers[chosen.offer].Pool
	if len(p.items) == 0 || c.shape.Priority > p.foremost {
		p.foremost = c.shape.Priority
	}
	if chosen.item == nil {
		chosen.item = &pack.Item{Class: c.class, Cell: chosen.cell}
		p.items[pool] = append(p.items[pool], chosen.item)
	}
	count := min(c.step(), p.podsWithinLimits(pool, c.class))
	chosen.item.Left += count
	p.sent[pool] += count
	p.load[chosen.cell] += max(c.shape.Requests[corev1.ResourceCPU], 1) * int64(count)
	for name := range p.unspent[pool.Name] {
		p.unspent[pool.Name][name] -= c.shape.Requests[name] * int64(count)
	}
	c.seat(c.class, chosen.cell.Site, count)
}
