package pack

import (
	"cmp"
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// knapsack finds patterns that are worth more than they cost, at the values of the moment.
type knapsack struct {
	kinds  []*kind
	values []float64
	work   int

	// room and held describe the pattern being made; open lists the kinds that fit its room.
	room, rest fit.Vector
	held       []int
	open       []int
}

// improve fills a pattern's room, after taking out one pod of each of the given
// kinds, and returns the outcome if it is worth buying.
func (s *knapsack) improve(from *pattern, out ...int) *pattern {
	s.room = append(s.room[:0], from.bin.room...)
	for _, h := range from.helpings {
		s.put(h.kind, h.count)
	}
	for _, k := range out {
		s.put(k, -1)
	}
	for s.addBestPair(from.bin) {
	}
	var value float64
	for k, count := range s.held {
		value += s.values[k] * float64(count)
	}
	var better *pattern
	if value > from.bin.cost*(1+1e-5) {
		better = &pattern{bin: from.bin}
		for k, count := range s.held {
			if count > 0 {
				better.helpings = append(better.helpings, helping{k, count})
			}
		}
	}
	clear(s.held)
	return better
}

func (s *knapsack) put(k, count int) {
	s.held[k] += count
	s.room.Add(s.kinds[k].demand, -count)
}

func (s *knapsack) most(k int, room fit.Vector) int {
	if !room.Covers(s.kinds[k].demand) {
		return 0
	}
	return min(room.Holds(s.kinds[k].demand), s.kinds[k].pods-s.held[k])
}

// addBestPair adds the two kinds that make the most of the room together. One
// kind seldom uses up both CPU and memory, and two nearly always can.
func (s *knapsack) addBestPair(b *bin) bool {
	s.open = s.open[:0]
	for _, k := range b.kinds {
		if s.values[k] > 0 && s.held[k] < s.kinds[k].pods && s.room.Covers(s.kinds[k].demand) {
			s.open = append(s.open, k)
		}
	}
	s.work += len(b.kinds)
	if len(s.open) == 0 {
		return false
	}
	s.dropOutclassed()
	var first, second helping
	var best float64
	for i, k := range s.open {
		most := s.most(k, s.room)
		for count := most; count > 0; count -= (most + 3) / 4 {
			s.rest = append(s.rest[:0], s.room...)
			s.rest.Add(s.kinds[k].demand, -count)
			own := s.values[k] * float64(count)
			if own > best {
				best, first, second = own, helping{k, count}, helping{}
			}
			for _, other := range s.open[i+1:] {
				more := s.most(other, s.rest)
				if value := own + s.values[other]*float64(more); value > best {
					best, first, second = value, helping{k, count}, helping{other, more}
				}
			}
			s.work += 8 * (len(s.open) - i)
		}
	}
	s.put(first.kind, first.count)
	s.put(second.kind, second.count)
	return true
}

// dropOutclassed sorts the open kinds by falling value, and drops each that is no smaller than a more valuable one.
func (s *knapsack) dropOutclassed() {
	slices.SortFunc(s.open, func(a, b int) int { return cmp.Or(cmp.Compare(s.values[b], s.values[a]), a-b) })
	kept := s.open[:0]
	for _, k := range s.open {
		if !slices.ContainsFunc(kept, func(better int) bool { return s.kinds[k].demand.Covers(s.kinds[better].demand) }) {
			kept = append(kept, k)
		}
	}
	s.work += 2 * len(s.open) * len(kept)
	s.open = kept
}
