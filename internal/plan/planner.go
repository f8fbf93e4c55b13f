package plan

import (
	"maps"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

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
