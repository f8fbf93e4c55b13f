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
		for copies := m.copies[i] + 1e-6; copies >= 1; copies-- {
			if !p.buyPattern(m.basis[i], kinds, m.values) {
				break
			}
		}
	}
}

// nodesAtBest estimates the number of nodes from the candidate that promises most.
func (p *packer) nodesAtBest() float64 {
	return p.valueLeft / p.queue[0].cost
}

// binds reports whether the i-th scarce cap has a price.
func (p *packer) binds(i int) bool { return p.binding>>i&1 == 1 }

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
				if p.binds(i) {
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
			if p.binds(i) {
				demand = append(demand, int64(b.scarce>>i&1))
			}
		}
		var holders []*bin
		key := fmt.Append(nil, demand) // A byte for each bin follows.
		for _, bin := range bins {
			holds := bin.room.Covers(demand) && slices.ContainsFunc(bin.candidates, func(c *candidate) bool { return c.audience.cells[b.cell] })
			if holds {
				holders, key = append(holders, bin), append(key, 1)
			} else {
				key = append(key, 0)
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
			byKey[string(key)] = k
			kinds = append(kinds, k)
			if len(kinds) > maxKinds {
				break
			}
		}
		k.buckets = append(k.buckets, b)
		k.pods += b.left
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
