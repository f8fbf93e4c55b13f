package plan

import (
	"cmp"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/pack"
)

// Seating only ever adds a pod after the others. But a spread can be met before
// other pods skew it, and the first pod of an affinity may start anywhere. So in a
// small plan, each pod that is left over is also tried in every order of binding.

const (
	// maxSqueezed is the most pods under rules whose orders are searched. Each has a bit in a word.
	maxSqueezed = 64
	// squeezeSteps bounds the whole search.
	squeezeSteps = 300_000
)

// binding is one pod on one node, under the rules that kube-scheduler enforces.
type binding struct {
	class *fit.Class
	site  *fit.Site
	tally *fit.Tally
	isNew bool
}

func (b binding) count(pods int) {
	b.class.Count(b.site, pods)
	b.tally.Add(b.class, pods)
}

// squeezer holds the plan's bindings, taken back so that they can be replayed in any order.
type squeezer struct {
	*planner
	bindings []binding
	tallies  map[*pack.Node]*fit.Tally
	steps    int
}

func (p *planner) squeeze() {
	tied := 0
	for _, c := range p.cohorts {
		if c.class.Sited() || c.class.Hosted() {
			tied += len(c.pods) - c.waiting
		}
	}
	if p.waiting() == 0 || tied >= maxSqueezed {
		return
	}
	s := &squeezer{planner: p, tallies: map[*pack.Node]*fit.Tally{}}
	s.unbind()
	for progress := true; progress; {
		progress = false
		for _, c := range p.cohorts {
			for c.waiting > 0 && (s.ontoHost(c) || s.ontoPlanned(c) || s.ontoNew(c)) {
				c.waiting, progress = c.waiting-1, true
			}
		}
	}
	for _, b := range s.bindings { // Reasons are worked out from the final counts.
		b.count(1)
	}
}

func (s *squeezer) unbind() {
	add := func(b binding, pods int) {
		if b.class.Sited() || b.class.Hosted() {
			s.bindings = append(s.bindings, slices.Repeat([]binding{b}, pods)...)
		}
	}
	for _, host := range s.market.Hosts {
		for _, c := range s.seatedOn(host) {
			b := binding{c.required, host.Site, &host.Tally, false}
			b.count(-s.onHosts[host][c])
			add(b, s.onHosts[host][c])
		}
	}
	byShape := s.cohortsByShape()
	for _, node := range s.fleet.Nodes {
		s.tallies[node] = &fit.Tally{}
		for _, load := range node.Loads {
			load.Class.Count(load.Cell.Site, -load.Count)
			add(binding{byShape[load.Class.Shape.ID].required, load.Cell.Site, s.tallies[node], true}, load.Count)
		}
	}
}

func (s *squeezer) ontoHost(c *cohort) bool {
	for _, host := range c.hostsWithRoom() {
		if s.admit(binding{c.required, host.Site, &host.Tally, false}) {
			s.noteOn(host, c, 1)
			return true
		}
	}
	return false
}

func (s *squeezer) ontoPlanned(c *cohort) bool {
	for _, node := range s.fleet.Nodes {
		for _, cell := range c.required.Cells {
			s.steps++
			if s.steps < squeezeSteps && s.offerFor(node, c.required, cell, false) >= 0 && s.admit(binding{c.required, cell.Site, s.tallies[node], true}) {
				s.fleet.Add(node, fit.Load{Class: c.required, Cell: cell, Count: 1})
				return true
			}
		}
	}
	return false
}

func (s *squeezer) ontoNew(c *cohort) bool {
	var choices []choice
	for _, cell := range c.required.Cells {
		allowed := func(i int) bool { return s.fleet.Headroom.Allows(&s.market.Offers[i]) && c.required.Admitted(i, cell) }
		if offer := s.market.Cheapest(cell.Offers, c.required.Demand, allowed); offer >= 0 {
			choices = append(choices, choice{cell: cell, offer: offer})
		}
	}
	slices.SortFunc(choices, func(a, b choice) int { return cmp.Compare(a.offer, b.offer) })
	for _, chosen := range choices {
		if tally := (&fit.Tally{}); s.admit(binding{c.required, chosen.cell.Site, tally, true}) {
			node := s.fleet.Open(chosen.offer)
			s.fleet.Add(node, fit.Load{Class: c.required, Cell: chosen.cell, Count: 1})
			s.tallies[node] = tally
			return true
		}
	}
	return false
}

// admit keeps one more binding if all can then be made in some order.
func (s *squeezer) admit(extra binding) bool {
	if !extra.class.Sited() && !extra.class.Hosted() {
		return true
	}
	if len(s.bindings) == maxSqueezed || s.steps > squeezeSteps || s.repelled(extra) {
		return false
	}
	all, dead := append(slices.Clip(s.bindings), extra), map[uint64]bool{}
	var search func(waiting uint64) bool
	search = func(waiting uint64) bool {
		for i, b := range slices.Backward(all) {
			bit := uint64(1) << i
			twinFirst := i > 0 && waiting&(bit>>1) != 0 && b == all[i-1]
			if waiting&bit == 0 || twinFirst || dead[waiting&^bit] || s.steps > squeezeSteps {
				continue
			}
			s.steps++
			if b.class.AdmittedAt(b.site) && b.tally.AdmitsNext(b.class, b.isNew) {
				b.count(1)
				found := search(waiting &^ bit)
				b.count(-1)
				if found {
					return true
				}
			}
		}
		dead[waiting] = true
		return waiting == 0
	}
	if !search(1<<len(all) - 1) {
		return false
	}
	s.bindings = all
	return true
}

// repelled applies anti-affinity and host ports, which no order gets around.
func (s *squeezer) repelled(extra binding) bool {
	for _, b := range s.bindings {
		b.count(1)
		defer b.count(-1)
	}
	s.steps += len(s.bindings) + 1
	return extra.class.Repelled(extra.site, extra.tally)
}
