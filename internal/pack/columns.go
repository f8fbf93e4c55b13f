package pack

import "slices"

const (
	// bulkWorkPerPod and maxBulkWork bound the search, in steps of about a nanosecond.
	bulkWorkPerPod, maxBulkWork = 12_000, 400_000_000
	// settled is the share of the cost that three rounds must save for another to be tried.
	settled = 0.0005
)

// solve generates columns: it looks for patterns that are worth more than they
// cost at the mix's values, in empty nodes and next to the patterns in use.
func solve(kinds []*kind, bins []*bin) *mix {
	pods, total := make([]int, len(kinds)), 0
	for k := range kinds {
		pods[k] = kinds[k].pods
		total += pods[k]
	}
	m := newMix(plainPatterns(kinds, bins), pods)
	s := &knapsack{kinds: kinds, values: m.values, held: make([]int, len(kinds))}
	var found []*pattern
	try := func(from *pattern, out ...int) {
		if better := s.improve(from, out...); better != nil {
			found = append(found, better)
		}
	}
	costs := []float64{m.cost()} // One is added after each round.
	for m.work+s.work < min(total*bulkWorkPerPod, maxBulkWork) {
		for _, b := range bins {
			try(&pattern{bin: b})
		}
		for _, p := range m.basis {
			if p == nil {
				continue
			}
			for i, h := range p.helpings {
				try(p, h.kind)
				// Each round tries other pairs.
				if other := p.helpings[(i+len(costs))%len(p.helpings)]; other.kind != h.kind || h.count > 1 {
					try(p, h.kind, other.kind)
				}
			}
		}
		m.optimize(found)
		found = slices.DeleteFunc(found, func(p *pattern) bool { return p.value(m.values) < 0.99*p.bin.cost })
		costs = append(costs, m.cost())
		if len(costs) > 3 && costs[len(costs)-4]-m.cost() < settled*m.cost() {
			break
		}
	}
	return m
}

// plainPatterns gives each kind the cheapest way to hold it alone.
func plainPatterns(kinds []*kind, bins []*bin) []*pattern {
	plain := make([]*pattern, len(kinds))
	for _, b := range bins {
		for _, k := range b.kinds {
			count := min(b.room.Holds(kinds[k].demand), kinds[k].pods)
			if best := plain[k]; best == nil || b.cost*float64(best.helpings[0].count) < best.bin.cost*float64(count) {
				plain[k] = &pattern{b, []helping{{k, count}}}
			}
		}
	}
	return plain
}
