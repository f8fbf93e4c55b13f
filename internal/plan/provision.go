package plan

import (
	"maps"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// rounds is how often pods that still wait are tried again, on what the earlier rounds bought or left of the limits.
const rounds = 3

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

	for number := range rounds {
		before := p.waiting()
		// 2. The others take spare room, or are given a domain in which to get a new node.
		p.seatAll(number)
		// 3. Those are packed onto new nodes, heaviest pools first.
		if p.packItems(); p.lowerQuotas() {
			return false
		}
		if left := p.waiting(); left == 0 || left == before {
			break
		}
	}

	// 4. Nodes are merged and refitted where that saves money.
	p.fleet.Tidy()

	// 5. Pods that are left over are tried in other orders of binding.
	p.squeeze()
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
	round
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
	// load is the CPU sent to each cell, to keep zones even.
	load map[*fit.Cell]int64
	// followers counts the pods that want a node of each host affinity group, less the nodes opened for them.
	followers map[*fit.Group]int
}

func newPlanner(snapshot *model.Snapshot, options Options, quotas *quotas) *planner {
	cohorts := cohortsOf(snapshot.Pending, snapshot.Storage)
	shapes := make([]*model.Shape, len(cohorts))
	for i, c := range cohorts {
		shapes[i] = c.shape
	}
	market := fit.NewMarket(snapshot, shapes, options.Terms)
	for _, c := range cohorts {
		if options.IgnorePreferences {
			c.class = market.Indifferent(c.shape)
		} else {
			c.class = market.Strict(c.shape)
		}
		c.required = c.class.Required()
	}
	return &planner{
		market:  market,
		fleet:   &pack.Fleet{Market: market, Headroom: fit.HeadroomOf(snapshot.Pools, snapshot.Nodes)},
		cohorts: cohorts,
		quotas:  quotas,
		onHosts: map[*fit.Host]map[*cohort]int{},
	}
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
