package plan

import (
	"slices"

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
		m.toll = m.plainToll
		if d.slack[m.pool()] <= 0 {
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
