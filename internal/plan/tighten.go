package plan

import (
	"cmp"
	"slices"
	"sort"

	"tenon.sh/tenon/internal/model"
)

// tighteningWork bounds the search for a lighter move, in pods over all its trials.
const tighteningWork = 10_000

// tightening is the search for the fewest evictions that make some pools tight in one go, which spares pods a second move.
type tightening struct {
	*disrupter
	best []*member
	work int
}

// tighten makes that move, and reports false if the group has none. The others may stand in for its members.
func (d *disrupter) tighten(group, others []*member) bool {
	s := &tightening{disrupter: d, work: tighteningWork}
	if len(d.allowed(group, underutilized)) < 2 || !s.improve(group) {
		return false
	}
	// Where the nodes that stay have room, the pods of a node that goes cost nothing, so its whole price is saved.
	dearest := slices.SortedStableFunc(slices.Values(others), func(a, b *member) int { return cmp.Compare(b.pricePerEviction(), a.pricePerEviction()) })
	orders := [][]*member{dearest, others}
	s.improve(dearest)
	// Several small nodes may do the work of one large one.
	var spared []*member
	for tried := map[*member]bool{}; s.work > 0; {
		i := slices.IndexFunc(s.best, func(m *member) bool { return !tried[m] })
		if i < 0 {
			break
		}
		heaviest := s.best[i]
		tried[heaviest] = true
		rest := without(s.best, heaviest)
		for _, order := range orders {
			if s.work > 0 && s.improve(slices.Concat(rest, without(order, slices.Concat(spared, rest, []*member{heaviest})...))) {
				spared = append(spared, heaviest)
			}
		}
	}
	return d.take(d.tryToSave(s.best))
}

// improve takes the shortest start of an order that is enough, drops what it can do without, and keeps the rest if that beats the best.
func (s *tightening) improve(order []*member) bool {
	group := s.allowed(order, underutilized)
	if s.best != nil {
		// Dropping members seldom halves a move.
		group = group[:sort.Search(len(group), func(i int) bool { return evictionsOf(group[:i+1]) > 2*evictionsOf(s.best) })]
	}
	if !s.suffices(group) {
		return false
	}
	group = group[:1+sort.Search(len(group)-1, func(i int) bool { return s.suffices(group[:i+1]) })]
	group = slices.SortedStableFunc(slices.Values(group), func(a, b *member) int { return len(b.pods) - len(a.pods) })
	for _, m := range slices.Clone(group) {
		if fewer := without(group, m); (s.best == nil || s.work > 0) && s.suffices(fewer) {
			group = fewer
		}
	}
	if s.best != nil && evictionsOf(group) >= evictionsOf(s.best) {
		return false
	}
	s.best = group
	return true
}

func (s *tightening) suffices(group []*member) bool {
	var slack, price model.Price
	counted := map[string]bool{}
	for _, m := range group {
		price += m.price
		if !counted[m.pool()] {
			slack, counted[m.pool()] = slack+max(s.slack[m.pool()], 0), true
		}
	}
	enough := func(saving model.Price) bool { return (1-tightWaste)*float64(saving) >= float64(slack) }
	if slack == 0 || !enough(price) {
		return false
	}
	s.work -= evictionsOf(group)
	t := s.tryToSave(group)
	return t.gain() > 0 && enough(t.saving)
}

func (m *member) pricePerEviction() float64 {
	return float64(m.price) / (1 + evictionWeight(m.host.Node))
}

func evictionsOf(group []*member) (pods int) {
	for _, m := range group {
		pods += len(m.pods)
	}
	return pods
}

func without(group []*member, dropped ...*member) []*member {
	return slices.DeleteFunc(slices.Clone(group), func(m *member) bool { return slices.Contains(dropped, m) })
}
