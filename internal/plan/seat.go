package plan

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/pack"
)

// seat is where one pod is to run: on a host, or on some new node in a cell.
type seat struct {
	cohort *cohort
	class  *fit.Class
	host   *fit.Host
	cell   *fit.Cell
	// item is set until the pod has been packed.
	item *pack.Item
}

func (s seat) site() *fit.Site {
	if s.host != nil {
		return s.host.Site
	}
	return s.cell.Site
}

// record notes that pods have taken a seat.
func (p *planner) record(s seat, count int) {
	s.class.Count(s.site(), count)
	if s.class.Sited() {
		for range count {
			p.seats = append(p.seats, s)
		}
	}
	if s.cohort.waiting -= count; s.cohort.waiting == 0 {
		s.cohort.releaseHolds()
	}
}

// seatAll seats every pod that can be seated. Preferences are given up one at
// a time, and only once nothing else can move.
func (p *planner) seatAll() {
	p.round = round{items: map[int][]*pack.Item{}, unspent: p.fleet.Headroom.Clone(), load: map[*fit.Cell]int64{}, followers: map[*fit.Group]int{}}
	for _, c := range p.cohorts {
		for _, group := range c.class.Follows() {
			p.followers[group] += c.waiting
		}
	}
	for relaxed := true; relaxed; {
		p.sweep(p.seatCohort)
		relaxed = false
		for _, c := range p.cohorts {
			if c.waiting == 0 {
				continue
			}
			if next := c.class.Relaxed(); next != nil {
				c.class, relaxed = next, true
			} else if len(c.holds) > 0 {
				c.releaseHolds()
				relaxed = true
			}
		}
	}
}

// seatCohort tries the ways of seating a cohort's pods, cheapest first.
func (p *planner) seatCohort(c *cohort) {
	hosts := c.hostsWithRoom()
	choices := p.choicesFor(c.class)
	for c.waiting > 0 && (p.seatOnHold(c) || p.seatOnHost(c, &hosts) || p.seatOnNewNodes(c, choices)) {
	}
}

// releaseUnpacked returns to the queue the pods that got no node. A spread or
// an affinity may have counted on them, so all seats are then checked again.
func (p *planner) releaseUnpacked() {
	unpacked := map[*pack.Item]int{}
	for _, items := range p.items {
		for _, item := range items {
			if item.Left > 0 {
				unpacked[item] = item.Left
			}
		}
	}
	if len(unpacked) == 0 {
		return
	}
	byShape := p.cohortsByShape()
	for item, count := range unpacked {
		item.Class.Count(item.Cell.Site, -count)
		byShape[item.Class.Shape.ID].waiting += count
	}
	var kept []seat
	for _, s := range slices.Backward(p.seats) {
		if unpacked[s.item] > 0 {
			unpacked[s.item]--
		} else {
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	p.replay(kept)
}

// replay binds the seats again as kube-scheduler would, and gives up those that it would refuse.
func (p *planner) replay(seats []seat) {
	for _, s := range seats {
		s.class.Count(s.site(), -1)
	}
	p.seats = nil
	for bound := -1; bound < len(p.seats); {
		bound = len(p.seats)
		seats = slices.DeleteFunc(seats, func(s seat) bool {
			if !s.class.AdmittedAt(s.site()) {
				return false
			}
			s.class.Count(s.site(), 1)
			p.seats = append(p.seats, s)
			return true
		})
	}
	for _, s := range seats {
		s.cohort.waiting++
		if s.host != nil {
			p.moveOnto(s.host, s.cohort, -1)
		} else {
			p.fleet.Evict(s.class, s.cell)
		}
	}
}

func (p *planner) cohortsByShape() map[string]*cohort {
	byShape := make(map[string]*cohort, len(p.cohorts))
	for _, c := range p.cohorts {
		byShape[c.shape.ID] = c
	}
	return byShape
}
