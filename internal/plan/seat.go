package plan

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// seat records that some of the cohort's pods are to run at a site.
func (c *cohort) seat(class *fit.Class, site *fit.Site, count int) {
	class.Count(site, count)
	c.waiting -= count
	if c.waiting == 0 {
		c.releaseHolds()
	}
}

// seatAll seats every pod that can be seated. Preferences are given up one at
// a time, and only once nothing else can move.
func (p *planner) seatAll(number int) {
	p.round = round{
		number: number, items: map[*model.Pool][]*pack.Item{}, sent: map[*model.Pool]int{},
		unspent: p.fleet.Headroom.Clone(), load: map[*fit.Cell]int64{}, followers: map[*fit.Group]int{},
		leeways: map[*fit.Offer]leeway{}, deferred: map[*cohort]bool{}, reachable: map[fit.Domain]int{},
	}
	for _, c := range p.cohorts {
		for _, group := range c.class.Follows() {
			p.followers[group] += c.waiting
		}
		for _, domain := range c.class.DomainsToFollowInto() {
			p.reachable[domain] += min(c.waiting, 1)
		}
	}
	// Under a limit, a pod gives up its preferences before one of lower priority is served.
	for end := 1; end < len(p.cohorts) && len(p.fleet.Headroom) > 0; end++ {
		if p.cohorts[end].shape.Priority != p.cohorts[end-1].shape.Priority {
			p.seatAmong(p.cohorts[:end])
		}
	}
	p.seatAmong(p.cohorts)
}

func (p *planner) seatAmong(cohorts []*cohort) {
	for relaxed := true; relaxed; {
		sweep(cohorts, p.seatCohort)
		relaxed = false
		for _, c := range cohorts {
			if c.waiting == 0 || p.deferred[c] {
				continue
			}
			if next := c.class.Relaxed(); next != nil {
				c.class, relaxed = next, true
				p.trial.keepPreferences(c)
			} else if len(c.holds) > 0 {
				c.releaseHolds()
				relaxed = true
			}
		}
	}
}

// seatCohort tries the ways of seating a cohort's pods, cheapest first.
func (p *planner) seatCohort(c *cohort) {
	if p.deferred[c] {
		return
	}
	hosts := c.hostsWithRoom()
	var choices []choice
	if p.trial == nil || p.trial.mayLaunch {
		choices = p.choicesFor(c.class)
	}
	if p.trial != nil && p.trial.before != nil {
		slices.SortStableFunc(hosts, p.trial.before)
	}
	for c.waiting > 0 && (p.seatOnHold(c) || p.seatOnHost(c, &hosts) || p.seatOnNewNodes(c, choices)) {
	}
}

// sweep offers each cohort a turn until none can use it: one pod's seat can open another's.
func sweep(cohorts []*cohort, turn func(*cohort)) {
	for progress := true; progress; {
		progress = false
		for _, c := range cohorts {
			if before := c.waiting; before > 0 {
				turn(c)
				progress = progress || c.waiting < before
			}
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
