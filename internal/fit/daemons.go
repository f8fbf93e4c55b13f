package fit

import (
	"tenon.sh/tenon/internal/model"
)

// daemonLoad is the offers that would all run the same DaemonSets.
type daemonLoad struct {
	offers Set
	tally  Tally
}

// reserveForDaemons works out each offer's room, and which offers are viable.
func (m *Market) reserveForDaemons(daemonSets []model.DaemonSet) {
	parts := split([]Set{m.all})
	for _, daemon := range daemonSets {
		parts = split(parts, m.daemonReach(daemon).Offers)
	}
	for _, part := range parts {
		load, requests := daemonLoad{offers: part}, model.Resources{}
		for _, daemon := range daemonSets {
			if m.daemonReach(daemon).Offers.Has(part.first()) {
				requests.Add(daemon.Shape.Requests)
				load.tally.add(m.topology.residentTies(daemon.Shape, false), 1)
			}
		}
		m.daemonLoads = append(m.daemonLoads, load)

		reserved := m.Dimensions.Vector(requests)
		for i := range part.All() {
			offer := &m.Offers[i]
			offer.Daemons = requests
			offer.Room = m.Dimensions.Vector(offer.Type.Allocatable)
			offer.Room.Add(reserved, -1)
			if offer.Type.Allocatable.Covers(requests) {
				m.viable.add(i)
			}
		}
	}
}

func (m *Market) daemonReach(daemon model.DaemonSet) *Reach {
	return m.reachOf(daemon.Shape.NodeTerms, daemon.Shape.Tolerations, false)
}

// clashingDaemons returns the offers on which a DaemonSet would shut the class
// out, by a host port or by anti-affinity.
func (m *Market) clashingDaemons(class *Class) []int {
	var clashing []int
	for i, load := range m.daemonLoads {
		if load.tally.capacityFor(class.hostTies) == 0 {
			clashing = append(clashing, i)
		}
	}
	return clashing
}
