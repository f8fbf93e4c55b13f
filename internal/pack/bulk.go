package pack

import (
	"cmp"
	"fmt"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

const (
	// maxKinds bounds the rows of the linear program.
	maxKinds = 400
	// bulkWorkPerPod and maxBulkWork bound the search, in steps of about a nanosecond.
	bulkWorkPerPod, maxBulkWork = 12_000, 400_000_000
	// settled is the share of the cost that three rounds must save for another to be tried.
	settled = 0.0005
	// shortfall is the share of a pattern's value that a node may lack.
	shortfall = 0.02
)

// bin is candidates that differ only in their zone.
type bin struct {
	candidates []*candidate
	cost       float64
	// room ends with the places under each binding cap.
	room  fit.Vector
	kinds []int
}

// kind is buckets that the linear program takes for the same. It overlooks zones
// and the caps that do not bind, which multiply its size and seldom change its
// answer. They are kept when its nodes are filled.
type kind struct {
	// buckets have the hardest to place first.
	buckets []*bucket
	demand  fit.Vector
	pods    int
}

// buyInBulk buys the whole nodes of the cheapest fractional mix of patterns.
func (p *packer) buyInBulk() {
	bins := p.bins()
	kinds := p.kindsFor(bins)
	if len(kinds) == 0 || len(kinds) > maxKinds || p.nodesAtBest() < float64(len(kinds)) {
		return
	}
	m := solve(kinds, bins)
	rows := make([]int, 0, len(m.basis))
	for i, pattern := range m.basis {
		if pattern != nil {
			rows = append(rows, i)
		}
	}
	// Small nodes first, as they have the most places for pods that must keep apart.
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(m.basis[a].bin.cost, m.basis[b].bin.cost) })
	for _, i := range rows {
		for copies := m.copies[i] + 1e-6; copies >= 1 && p.buyPattern(m.basis[i], kinds, m.values); copies-- {
		}
	}
}

// nodesAtBest estimates the number of nodes from the candidate that promises most.
func (p *packer) nodesAtBest() float64 {
	return p.valueLeft / p.queue[0].cost
}

func (p *packer) bins() []*bin {
	type key struct {
		pool         *model.Pool
		instanceType *model.InstanceType
		cost         float64
		room         string
	}
	var bins []*bin
	byKey := map[key]*bin{}
	for _, c := range p.candidates {
		k := key{c.offer.Pool, c.offer.Type, c.cost, fmt.Sprint(c.offer.Room)}
		if byKey[k] == nil {
			byKey[k] = &bin{cost: c.cost, room: slices.Clone(c.offer.Room)}
			for i, group := range p.scarce {
				if p.binding>>i&1 == 1 {
					byKey[k].room = append(byKey[k].room, int64(group.Limit))
				}
			}
			bins = append(bins, byKey[k])
		}
		byKey[k].candidates = append(byKey[k].candidates, c)
	}
	return bins
}

// kindsFor groups the buckets, and tells each bin which kinds it can hold. It gives up past maxKinds.
func (p *packer) kindsFor(bins []*bin) []*kind {
	var kinds []*kind
	byKey := map[string]*kind{}
	for _, b := range p.buckets {
		demand := slices.Clone(b.demand)
		for i := range p.scarce {
			if p.binding>>i&1 == 1 {
				demand = append(demand, int64(b.scarce>>i&1))
			}
		}
		var holders []*bin
		key := fmt.Append(nil, demand)
		for _, bin := range bins {
			holds := bin.room.Covers(demand) && slices.ContainsFunc(bin.candidates, func(c *candidate) bool { return c.audience.cells[b.cell] })
			if key = append(key, 0); holds {
				holders, key[len(key)-1] = append(holders, bin), 1
			}
		}
		if len(holders) == 0 {
			continue
		}
		k := byKey[string(key)]
		if k == nil {
			for _, bin := range holders {
				bin.kinds = append(bin.kinds, len(kinds))
			}
			k = &kind{demand: demand}
			if byKey[string(key)], kinds = k, append(kinds, k); len(kinds) > maxKinds {
				break
			}
		}
		k.buckets, k.pods = append(k.buckets, b), k.pods+b.left
	}
	for _, k := range kinds {
		slices.SortStableFunc(k.buckets, func(a, b *bucket) int { return cmp.Compare(b.fussiness(), a.fussiness()) })
	}
	return kinds
}

func (b *bucket) fussiness() int {
	fussiness := 0
	if b.hosted {
		fussiness += 2
	}
	if b.sample.Sited() {
		fussiness++
	}
	return fussiness
}

// solve generates columns: it looks for patterns that are worth more than they
// cost at the mix's values, in empty nodes and next to the patterns in use.
func solve(kinds []*kind, bins []*bin) *mix {
	pods, total := make([]int, len(kinds)), 0
	for k := range kinds {
		pods[k], total = kinds[k].pods, total+kinds[k].pods
	}
	m := newMix(plainPatterns(kinds, bins), pods)
	s := &knapsack{kinds: kinds, values: m.values, held: make([]int, len(kinds))}
	var found []*pattern
	try := func(from *pattern, out ...int) {
		if better := s.improve(from, out...); better != nil {
			found = append(found, better)
		}
	}
	for costs := []float64{m.cost()}; m.work+s.work < min(total*bulkWorkPerPod, maxBulkWork); {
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
		if costs = append(costs, m.cost()); len(costs) > 3 && costs[len(costs)-4]-m.cost() < settled*m.cost() {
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

// buyPattern fills one node under all the rules, in the zone where most of such pods wait.
func (p *packer) buyPattern(want *pattern, kinds []*kind, values []float64) bool {
	waiting := func(c *candidate) int {
		pods := 0
		for _, h := range want.helpings {
			for _, b := range kinds[h.kind].buckets {
				if c.audience.cells[b.cell] {
					pods += b.left * h.count
				}
			}
		}
		return pods
	}
	slices.SortStableFunc(want.bin.candidates, func(a, b *candidate) int { return cmp.Compare(waiting(b), waiting(a)) })
	for _, c := range want.bin.candidates {
		if !p.fleet.Headroom.Allows(c.offer) {
			continue
		}
		p.trial.start(c)
		var value float64
		for _, h := range want.helpings {
			missing := h.count
			for _, b := range kinds[h.kind].buckets {
				if missing > 0 && b.left > 0 && c.audience.cells[b.cell] {
					missing -= p.trial.take(b, missing)
				}
			}
			value += values[h.kind] * float64(h.count-missing)
		}
		if value >= (1-shortfall)*want.bin.cost {
			p.keepTrial()
			return true
		}
		p.trial.undo()
	}
	return false
}
