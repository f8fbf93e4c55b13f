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
func (m *Market) reserveForDaemons(daemonSets []model.DaemonSet, devices *model.Devices) {
	parts := split([]Set{m.all})
	for _, daemon := range daemonSets {
		reach := m.reachOf(daemon.Shape.NodeTerms, daemon.Shape.Tolerations, false)
		m.daemonReaches = append(m.daemonReaches, reach)
		parts = split(parts, reach.Offers)
	}
	for _, part := range parts {
		load, requests := daemonLoad{offers: part}, model.Resources{}
		for i, daemon := range daemonSets {
			if m.daemonReaches[i].Offers.Has(part.first()) {
				requests.Add(daemon.Shape.Requests)
				load.tally.add(m.topology.residentTies(daemon.Pod()), 1)
			}
		}
		m.daemonLoads = append(m.daemonLoads, load)

		reserved := m.Dimensions.Vector(requests)
		var last *Offer
		var viable bool
		for i := range part.All() {
			// A type's offers mostly stand together, and then share their room.
			offer := &m.Offers[i]
			if last == nil || last.Type != offer.Type {
				viable = offer.Type.Allocatable.Covers(requests)
				offer.Room = m.roomOf(offer.Type.Allocatable, m.attachLimits.ofType(offer.Type.Name))
				offer.Room.Add(reserved, -1)
				m.Dimensions.addTo(offer.Room, devices.Expected(offer.Type.Labels), 1)
			} else {
				offer.Room = last.Room
			}
			offer.Daemons = requests
			last = offer
			if viable {
				m.viable.add(i)
			}
		}
	}
}

// unsuitableLoads returns the indexes of the daemonLoads that would shut the class out,
// by a host port or by anti-affinity, or lack a DaemonSet that the class must be with.
func (m *Market) unsuitableLoads(class *Class) []int {
	var unsuitable []int
	for i, load := range m.daemonLoads {
		lacking := func(t tie) bool { return t.metByDaemon && load.tally.of(t.group).selected == 0 }
		if load.tally.Caps(class) == 0 || slices.ContainsFunc(class.hostTies, lacking) {
			unsuitable = append(unsuitable, i)
		}
	}
	return unsuitable
}

// daemonMeets reports whether, on some offer within reach, a DaemonSet satisfies a host affinity.
func (m *Market) daemonMeets(t tie, reach *Reach) bool {
	return t.holds && t.group.kind == kindAffinity && slices.ContainsFunc(m.daemonLoads, func(load daemonLoad) bool {
		return load.tally.of(t.group).selected > 0 && !load.offers.And(reach.Offers).Empty()
	})
}

// DaemonsDiffer reports whether some offers would run other DaemonSets than the rest.
func (m *Market) DaemonsDiffer() bool { return len(m.daemonLoads) > 1 }
