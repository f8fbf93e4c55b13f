package plan

import (
	"maps"
	"slices"
	"strings"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// hold is room on a host that is kept for the pods that it was bought for.
type hold struct {
	host  *fit.Host
	count int
}

// honourEarlierPlans holds the room that each host was bought with, and seats
// pods there.
//
// Spreads and affinities can depend on the order in which pods bind, and the order
// that the earlier plan found is not stored. So they are taken on trust while a
// host starts, and while it is reserved unless the pods are deadlocked.
func (p *planner) honourEarlierPlans() {
	hosts := map[string]*fit.Host{}
	for _, host := range p.market.Hosts {
		if host.Node.Reserved {
			hosts[host.Node.Claim] = host
		}
	}
	// A pod that has a pass will use it, so those come before what was only planned.
	for _, c := range p.cohorts {
		c.notePasses(hosts)
	}
	byShape := p.cohortsByShape()
	for _, host := range p.market.Hosts {
		for _, id := range slices.Sorted(maps.Keys(host.Node.Planned)) {
			if c := byShape[id]; c != nil {
				c.hold(host, c.stillExpected(host))
			}
		}
	}
	markDeadlocked(p.cohorts)
	sweep(p.cohorts, func(c *cohort) {
		for p.seatOnHold(c) {
		}
	})
}

// notePasses files each pod under the reserved host that it last got a pass for, and holds room there.
func (c *cohort) notePasses(reserved map[string]*fit.Host) {
	var order []*fit.Host
	for _, pod := range c.pods {
		for _, claim := range slices.Backward(pod.Passes) {
			host := reserved[claim]
			if host == nil {
				continue
			}
			if c.passHolders == nil {
				c.passHolders = map[*fit.Host][]*model.Pod{}
			}
			if c.passHolders[host] == nil {
				order = append(order, host)
			}
			c.passHolders[host] = append(c.passHolders[host], pod)
			break
		}
	}
	for _, host := range order {
		c.hold(host, len(c.passHolders[host]))
	}
}

// stillExpected is how many pods the host was bought for, beyond those that are bound there or have a pass.
func (c *cohort) stillExpected(host *fit.Host) int {
	expected := host.Node.Planned[c.shape.ID] - len(c.passHolders[host])
	for _, pod := range host.Node.Pods {
		if pod.Shape.ID == c.shape.ID {
			expected--
		}
	}
	return expected
}

func (c *cohort) hold(host *fit.Host, pods int) {
	if count := min(pods, host.Room.Holds(c.required.Demand)); count > 0 && c.waiting > 0 && c.required.Allows(host) {
		host.Room.Add(c.required.Demand, -count)
		c.holds = append(c.holds, hold{host, count})
	}
}

func (c *cohort) releaseHolds() {
	for _, h := range c.holds {
		h.host.Room.Add(c.required.Demand, h.count)
	}
	c.holds = nil
}

// seatOnHold seats the next pods in room that is held for them, if the rules allow.
func (p *planner) seatOnHold(c *cohort) bool {
	for i := range c.holds {
		h := &c.holds[i]
		count := min(h.count, c.waiting, h.host.Tally.Caps(c.required))
		if node := h.host.Node; node.Stage == model.Initialized && (!node.Reserved || c.deadlocked) {
			count = min(count, c.admittedOn(h.host))
		}
		if count == 0 {
			continue
		}
		host := h.host
		host.Room.Add(c.required.Demand, count)
		h.count -= count
		if h.count == 0 {
			c.holds = slices.Delete(c.holds, i, i+1)
		}
		p.seatOn(host, c, count)
		return true
	}
	return false
}

// seatOnHost seats the next pods on the first host that has room. It drops
// hosts from the list as they fill up.
func (p *planner) seatOnHost(c *cohort, hosts *[]*fit.Host) bool {
	for i, host := range *hosts {
		room := host.Room.Holds(c.required.Demand)
		if count := min(room, c.admittedOn(host)); count > 0 {
			if count == room {
				*hosts = slices.Delete(*hosts, i, i+1)
			}
			p.seatOn(host, c, count)
			return true
		}
	}
	return false
}

// hostsWithRoom lists the hosts on which a pod of the cohort might fit.
func (c *cohort) hostsWithRoom() []*fit.Host {
	var hosts []*fit.Host
	for _, host := range c.required.Hosts() {
		if !host.Closed && host.Room.Covers(c.required.Demand) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// admittedOn is how many of the next pods the rules between pods let onto a host.
func (c *cohort) admittedOn(host *fit.Host) int {
	if !c.required.AdmittedAt(host.Site) {
		return 0
	}
	return min(c.step(), host.Admits(c.required))
}

func (p *planner) seatOn(host *fit.Host, c *cohort, count int) {
	c.seat(c.required, host.Site, count)
	host.Tally.Add(c.required, count)
	p.seatings = append(p.seatings, seating{host, c.required, count})
	p.noteOn(host, c, count)
}

func (p *planner) noteOn(host *fit.Host, c *cohort, count int) {
	host.Room.Add(c.required.Demand, -count)
	if p.onHosts[host] == nil {
		p.onHosts[host] = map[*cohort]int{}
	}
	p.onHosts[host][c] += count
}

func (p *planner) seatedOn(host *fit.Host) []*cohort {
	if len(p.onHosts[host]) == 0 {
		return nil
	}
	return slices.SortedFunc(maps.Keys(p.onHosts[host]), func(a, b *cohort) int { return strings.Compare(a.shape.ID, b.shape.ID) })
}
