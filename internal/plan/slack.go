package plan

import (
	"slices"
	"sort"

	"tenon.sh/tenon/internal/model"
)

// The last few percent of a pool's waste take more evictions than all the rest, so a pool that is down to them is tight.
const (
	// tightWaste is the share of its price that a tight pool's removable nodes waste, at most.
	tightWaste = 0.05
	// tightTolls is how many times its toll a node's removal must save there.
	tightTolls = 5
)

// measureSlack works out by how much each pool is short of being tight.
func (d *disrupter) measureSlack(members []*member) {
	d.slack = map[string]model.Price{}
	for _, node := range d.snapshot.Nodes {
		if !node.Leaving {
			d.slack[node.Pool] -= model.Price(tightWaste * float64(d.prices[node]))
		}
	}
	for _, m := range members {
		d.slack[m.pool()] += m.waste
	}
	d.retoll()
}

// spendSlack counts a move's saving towards the pools that lose nodes by it.
func (d *disrupter) spendSlack(t *trial) {
	var removed model.Price
	for _, m := range t.members {
		removed += m.price
	}
	for _, m := range t.members {
		d.slack[m.pool()] -= model.Price((1 - tightWaste) * float64(t.saving) * float64(m.price) / float64(removed))
	}
	d.retoll()
}

func (d *disrupter) retoll() {
	for _, m := range d.members {
		if m.toll = m.plainToll; d.slack[m.pool()] <= 0 {
			m.toll *= tightTolls
		}
	}
}

// worthRepacking returns the first members whose waste would make their pools tight, and the others that would move even then.
func (d *disrupter) worthRepacking(members []*member) []*member {
	counted := map[string]model.Price{}
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool {
		if m.taken || m.waste <= m.toll || counted[m.pool()] >= d.slack[m.pool()] && m.waste <= tightTolls*m.plainToll {
			return true
		}
		counted[m.pool()] += m.waste
		return false
	})
}

// tighten moves as few of a group's members as make their pools tight in one go, which spares pods a second move.
func (d *disrupter) tighten(group []*member) bool {
	group = d.allowed(group, underutilized)
	if len(group) < 2 || !d.tightens(d.tryToSave(group)) {
		return false
	}
	last := sort.Search(len(group)-1, func(i int) bool { return d.tightens(d.tryToSave(group[:i+1])) })
	group = group[:last+1]
	for _, m := range slices.SortedStableFunc(slices.Values(group), func(a, b *member) int { return len(b.pods) - len(a.pods) }) {
		others := slices.DeleteFunc(slices.Clone(group), func(other *member) bool { return other == m })
		if len(others) > 0 && d.tightens(d.tryToSave(others)) {
			group = others
		}
	}
	return d.take(d.tryToSave(group))
}

func (d *disrupter) tightens(t *trial) bool {
	var slack model.Price
	counted := map[string]bool{}
	for _, m := range t.members {
		if !counted[m.pool()] {
			slack, counted[m.pool()] = slack+max(d.slack[m.pool()], 0), true
		}
	}
	return slack > 0 && t.gain() > 0 && (1-tightWaste)*float64(t.saving) >= float64(slack)
}
