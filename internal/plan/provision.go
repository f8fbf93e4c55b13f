package plan

import (
	"maps"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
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

// run reports false if it had to lower a quota.
func (p *planner) run() bool {
	// 1. Pods return to the nodes that earlier plans bought for them.
	p.honourEarlierPlans()
	if !p.place() {
		return false
	}

	// 4. Nodes are merged and refitted where that saves money.
	p.fleet.Tidy()

	// 5. Pods that are left over are tried in other orders of binding.
	p.squeeze()
	return true
}

func (p *planner) place() bool {
	for number := 0; number < rounds; number++ {
		before := p.waiting()
		// 2. The others take spare room, or are given a domain in which to get a new node.
		p.seatAll(number)
		// 3. Those are packed onto new nodes, heaviest pools first.
		if p.packItems(); p.lowerQuotas() {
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

// planner is the state of one attempt at a plan. It deals in counts; pods are
// named only in the result.
type planner struct {
	market  *fit.Market
	fleet   *pack.Fleet
	cohorts []*cohort
	quotas  *quotas
	// onHosts counts the pods seated on each existing node.
	onHosts map[*fit.Host]map[*cohort]int
	// seatings lists the same with the class of each, so that a trial can be taken back.
	seatings []seating
	// trial is nil unless the pods are running, and would only be moved.
	trial *trialRules
	round
}

type seating struct {
	host  *fit.Host
	class *fit.Class
	count int
}

// round is what has been set aside for the next packing.
type round struct {
	number int
	// items are kept by the pool that they were sent to; the packer may use another of its weight.
	items map[*model.Pool][]*pack.Item
	sent  map[*model.Pool]int
	// unspent is the headroom less the requests of the items.
	unspent fit.Headroom
	// leeways are worked out again when one proves too generous after a node has grown.
	leeways map[*fit.Offer]leeway
	grown   bool
	// deferred cohorts sit the rest of the round out.
	deferred map[*cohort]bool
	// foremost is the highest priority among the items, if there are any.
	foremost int32
	// reachable counts, for each domain of an affinity group, the cohorts of followers that could get a node there.
	reachable map[fit.Domain]int
	// load is the CPU sent to each cell, to keep zones even.
	load map[*fit.Cell]int64
	// followers counts the pods that want a node of each host affinity group, less the nodes opened for them.
	followers map[*fit.Group]int
}

func newPlanner(snapshot *model.Snapshot, options Options, quotas *quotas) *planner {
	cohorts := cohortsOf(snapshot.ResolvedPending())
	shapes := make([]*model.Shape, len(cohorts))
	for i, c := range cohorts {
		shapes[i] = c.shape
	}
	market := fit.NewMarket(snapshot, shapes, options.Terms)
	return plannerIn(market, fit.HeadroomOf(snapshot.Pools, snapshot.Nodes), cohorts, options, quotas)
}

func plannerIn(market *fit.Market, headroom fit.Headroom, cohorts []*cohort, options Options, quotas *quotas) *planner {
	for _, c := range cohorts {
		c.class = options.classOf(market, c.shape)
		c.required = c.class.Required()
	}
	return &planner{
		market: market, fleet: &pack.Fleet{Market: market, Headroom: headroom},
		cohorts: cohorts, quotas: quotas, onHosts: map[*fit.Host]map[*cohort]int{},
	}
}

func (o Options) classOf(market *fit.Market, shape *model.Shape) *fit.Class {
	if o.IgnorePreferences {
		return market.Indifferent(shape)
	}
	return market.Strict(shape)
}

func (p *planner) waiting() int {
	waiting := 0
	for _, c := range p.cohorts {
		waiting += c.waiting
	}
	return waiting
}

func (p *planner) packItems() {
	byWeight := map[int][]*pack.Item{}
	for _, pool := range p.market.Pools {
		if items := p.items[pool]; len(items) > 0 {
			byWeight[pool.Weight] = append(byWeight[pool.Weight], items...)
		}
	}
	for _, weight := range slices.Backward(slices.Sorted(maps.Keys(byWeight))) {
		p.fleet.Pack(byWeight[weight], weight, p.quotas.bind(weight))
	}
}
