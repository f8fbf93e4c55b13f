package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// setCache remembers what was worked out from sets, by their identity. Sets that it has seen must not change.
type setCache struct {
	both      map[[2]*uint64]Set
	frontiers map[*uint64][]int
	tiers     map[int]Set
}

func newSetCache() setCache {
	return setCache{both: map[[2]*uint64]Set{}, frontiers: map[*uint64][]int{}, tiers: map[int]Set{}}
}

// Both is And for sets that recur. Equal arguments give the very same set, so that searches of it are remembered.
func (m *Market) Both(a, b Set) Set {
	if len(a) == 0 || &a[0] == &b[0] {
		return a
	}
	key := [2]*uint64{&a[0], &b[0]}
	both, ok := m.sets.both[key]
	if !ok {
		both = a.And(b)
		if slices.Equal(both, a) {
			both = a
		} else if slices.Equal(both, b) {
			both = b
		}
		m.sets.both[key] = both
	}
	return both
}

// Frontier lists, best first, the available offers of a set that have more room of some kind than each better one.
// Thousands come down to dozens.
func (m *Market) Frontier(offers Set) []int {
	if len(offers) == 0 {
		return nil
	}
	frontier, ok := m.sets.frontiers[&offers[0]]
	if !ok {
		for i := range offers.All() {
			if !m.Offers[i].Offering.Unavailable && !m.matched(frontier, m.Offers[i].Room) {
				frontier = append(frontier, i)
			}
		}
		m.sets.frontiers[&offers[0]] = frontier
	}
	return frontier
}

func (m *Market) matched(frontier []int, room Vector) bool {
	for _, i := range slices.Backward(frontier) { // The latest is the largest.
		if m.Offers[i].Room.Covers(room) {
			return true
		}
	}
	return false
}

// Cheapest returns the best available offer that has room for the load and that
// accept agrees to, or -1.
func (m *Market) Cheapest(offers Set, load Vector, accept func(offer int) bool) int {
	frontier := m.Frontier(offers)
	first := slices.IndexFunc(frontier, func(i int) bool { return m.Offers[i].Room.Covers(load) })
	if first < 0 {
		return -1
	}
	for i := range offers.from(frontier[first]) {
		if offer := &m.Offers[i]; offer.Room.Covers(load) && !offer.Offering.Unavailable && accept(i) {
			return i
		}
	}
	return -1
}

// Any accepts every offer.
func Any(int) bool { return true }

// Tier returns the offers of the pools of one weight.
func (m *Market) Tier(weight int) Set {
	offers, ok := m.sets.tiers[weight]
	if !ok {
		offers = m.none()
		for _, pool := range m.Pools {
			if pool.Weight == weight {
				offers.include(m.byPool[pool])
			}
		}
		m.sets.tiers[weight] = offers
	}
	return offers
}

// InZoneOf returns the offers in an offer's zone.
func (m *Market) InZoneOf(offer int) Set {
	index := m.index(corev1.LabelTopologyZone)
	if i := slices.IndexFunc(index.sets, func(zone Set) bool { return zone.Has(offer) }); i >= 0 {
		return index.sets[i]
	}
	return index.absent
}
