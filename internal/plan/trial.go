package plan

import (
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// trialRules are how planning differs for pods that are running already.
type trialRules struct {
	mayLaunch bool
	// before orders the hosts that are filled first.
	before func(a, b *fit.Host) int
}

// keepPreferences holds a running pod to its preferences on existing nodes too. It gives one up only if no node could meet it.
func (r *trialRules) keepPreferences(c *cohort) {
	if r != nil {
		c.required = c.class
	}
}

// trial is a plan for the pods of some nodes, were those gone. It is an overlay on
// one market, and costs what its own pods do, whatever the size of the cluster.
type trial struct {
	*planner
	members []*member
	// complete means that every pod has a place.
	complete bool
	// saving is the fall in the hourly price, and toll the least that makes up for the move.
	saving, toll model.Price
}

// gain is what the trial saves beyond its toll, or 0 if it is not to be made.
func (t *trial) gain() model.Price {
	if !t.complete {
		return 0
	}
	return max(t.saving-t.toll, 0)
}

// try leaves the market as it found it.
func (d *disrupter) try(members []*member, mayLaunch bool) *trial {
	var pods []*model.Pod
	t := &trial{members: members}
	for _, m := range members {
		pods = append(pods, m.pods...)
		t.saving, t.toll = t.saving+m.price, t.toll+m.toll
	}
	t.planner = plannerIn(d.market, d.headroom.Clone(), cohortsOf(pods), d.options, newQuotas())
	t.trial, t.fleet.Hurried = &trialRules{mayLaunch, d.fillFirst}, len(d.members) > unhurriedNodes
	for _, c := range t.cohorts {
		t.trial.keepPreferences(c)
	}

	wasClosed := make([]bool, len(members))
	for i, m := range members {
		wasClosed[i], m.host.Closed = m.host.Closed, true
		m.host.Count(-1)
	}
	placed := t.place()
	t.complete = placed && t.waiting() == 0 && !t.unsupported()
	t.count(-1)
	for _, items := range t.items {
		for _, item := range items {
			item.Class.Count(item.Cell.Site, -item.Left)
		}
	}
	for i, m := range members {
		m.host.Closed = wasClosed[i]
		m.host.Count(1)
	}

	if t.complete {
		t.fleet.Tidy()
	}
	for _, node := range t.fleet.Nodes {
		t.saving -= t.fleet.OfferOf(node).Price
	}
	return t
}

func (p *planner) unsupported() bool {
	for _, c := range p.cohorts {
		if c.shape.Unsupported != "" {
			return true
		}
	}
	return false
}

// count takes the trial's placements out of the market, with -1, or puts them back, with 1.
func (t *trial) count(sign int) {
	for _, s := range t.seatings {
		s.class.Count(s.host.Site, sign*s.count)
		s.host.Tally.Add(s.class, sign*s.count)
		s.host.Room.Add(s.class.Demand, -sign*s.count)
	}
	for _, node := range t.fleet.Nodes {
		countLoads(node, sign)
	}
}

func countLoads(node *pack.Node, sign int) {
	for _, load := range node.Loads {
		load.Class.Count(load.Cell.Site, sign*load.Count)
	}
}
