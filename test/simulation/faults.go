package simulation

import (
	"maps"
	"slices"
	"time"
)

// Fault is one kind of mishap.
type Fault string

// The faults. docs/faults.md describes each.
const (
	SlowCall         Fault = "slow call"
	Conflict         Fault = "conflict"
	RefusedRequest   Fault = "refused request"
	LostRequest      Fault = "lost request"
	LostReply        Fault = "lost reply"
	Outage           Fault = "outage"
	WatchLag         Fault = "watch lag"
	Relist           Fault = "relist"
	CrashBefore      Fault = "crash before a call"
	CrashAfter       Fault = "crash after a call"
	CloudError       Fault = "cloud error"
	LostCloudReply   Fault = "lost cloud reply"
	NoCapacity       Fault = "no capacity"
	VanishedInstance Fault = "vanished instance"
	NeverJoins       Fault = "node never joins"
	AgentFails       Fault = "agent fails"
	StaleTaints      Fault = "stale taint list"
	PassingTaint     Fault = "undeclared taint that passes"
	LastingTaint     Fault = "undeclared taint that stays"
	SmallNodes       Fault = "nodes smaller than predicted"
)

// odds gives each fault's chance, as one in so many of its occasions.
func odds() map[Fault]int {
	return map[Fault]int{
		SlowCall: 6, Conflict: 15, RefusedRequest: 20, LostRequest: 20, LostReply: 10, Outage: 5, WatchLag: 15, Relist: 40,
		CrashBefore: 60, CrashAfter: 40, CloudError: 6, LostCloudReply: 4, NoCapacity: 4, VanishedInstance: 4,
		NeverJoins: 6, AgentFails: 5, StaleTaints: 2, PassingTaint: 3, LastingTaint: 3, SmallNodes: 3,
	}
}

// Faults lists every fault.
func Faults() []Fault { return slices.Sorted(maps.Keys(odds())) }

type faults struct {
	timeline   *timeline
	odds       map[Fault]int
	struck     map[Fault]int
	raging     bool
	outageEnds time.Duration
}

// newFaults leaves out some kinds: with all at once, few runs would get far.
func newFaults(t *timeline) faults {
	f := faults{timeline: t, odds: odds(), struck: map[Fault]int{}}
	keep := 1 + t.random.IntN(3)
	for _, fault := range Faults() {
		if t.random.IntN(4) >= keep {
			delete(f.odds, fault)
		}
	}
	return f
}

func (f *faults) strikes(fault Fault) bool {
	if !f.raging || f.odds[fault] == 0 || !f.timeline.oneIn(f.odds[fault]) {
		return false
	}
	f.struck[fault]++
	f.timeline.tracef("FAULT %s", fault)
	return true
}

// outageLeft is how long Tenon stays cut off from the API server.
func (f *faults) outageLeft() time.Duration { return max(f.outageEnds-f.timeline.now, 0) }
