package fit

import (
	"slices"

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
				load.tally.add(m.topology.residentTies(daemon.Pod()), 1)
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

// unsuitableLoads returns the offers whose DaemonSets would shut the class out,
// by a host port or by anti-affinity, or lack one that the class must be with.
func (m *Market) unsuitableLoads(class *Class) []int {
	var unsuitable []int
	for i, load := range m.daemonLoads {
		lacking := func(t tie) bool { return t.metByDaemon && load.tally.groups[t.group].selected == 0 }
		if load.tally.Caps(class) == 0 || slices.ContainsFunc(class.hostTies, lacking) {
			unsuitable = append(unsuitable, i)
		}
	}
	return unsuitable
}

// daemonMeets reports whether, on some offer within reach, a DaemonSet satisfies a host affinity.
func (m *Market) daemonMeets(t tie, reach *Reach) bool {
	return t.holds && t.group.kind == kindAffinity && slices.ContainsFunc(m.daemonLoads, func(load daemonLoad) bool {
		return load.tally.groups[t.group].selected > 0 && !load.offers.And(reach.Offers).Empty()
	})
}
