package plan

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

const (
	// rounds is how often pods that still wait are tried again, on what the earlier rounds bought or left of the limits.
	rounds = 6
	// In the first patientRounds, a pod that a limit may yet let into a heavier pool waits for the packing to tell.
	patientRounds = 3
)

// Provision finds a place for each pending pod: on a node that exists or is on
// its way if there is room, else on the cheapest set of new nodes.
//
// A pod that a limit leaves out cannot just be dropped, since a spread or an
// affinity may have counted on it. So the plan is made again, with fewer pods
// sent to that pool, until all that are sent get a node.
func Provision(snapshot *model.Snapshot, options Options) *Plan {
	if len(snapshot.Pending) == 0 {
		return &Plan{}
	}
	best := provision(snapshot, options)
	// A wish to keep apart takes more nodes, and must not cost a pod its place under a limit.
	if !options.IgnorePreferences && slices.ContainsFunc(snapshot.Pending, func(pod *model.Pod) bool { return fit.HasPreferences(pod.Shape) }) &&
		slices.ContainsFunc(best.Unschedulable, func(r Refusal) bool { return r.Reason.Rule == fit.RuleLimit }) {
		options.IgnorePreferences = true
		if plain := provision(snapshot, options); len(plain.Unschedulable) < len(best.Unschedulable) {
			return plain
		}
	}
	return best
}

func provision(snapshot *model.Snapshot, options Options) *Plan {
	for quotas := newQuotas(); ; quotas.attempts++ {
		if p := newPlanner(snapshot, options, quotas); p.run() {
			return p.result()
		}
	}
}

// run makes one attempt at a plan. It reports false if it had to lower a quota.
func (p *planner) run() bool {
	// 1. Pods return to the nodes that earlier plans bought for them.
	p.honourEarlierPlans()
	// 2. The others take spare room, or are packed onto new nodes.
	if !p.place() {
		return false
	}
	// 3. New nodes are merged and refitted where that saves money.
	p.fleet.Tidy()
	// 4. Pods that are left over are tried in other orders of binding.
	p.squeeze()
	return true
}

// place goes in rounds. In each, pods take spare room or are given a domain in which to get
// a new node, and those are then packed, heaviest pools first.
func (p *planner) place() bool {
	for number := 0; number < rounds; number++ {
		before := p.waiting()
		p.seatAll(number)
		p.packItems()
		if p.lowerQuotas() {
			return false
		}
		if left := p.waiting(); left == 0 || left == before && len(p.deferred) == 0 {
			break
		} else if left == before {
			number = patientRounds - 1
		}
	}
	return true
}
