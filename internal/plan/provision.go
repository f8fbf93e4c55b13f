package plan

import (
	"maps"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// maxRounds bounds the work of a plan. Only limits and host affinity need more than one round.
const maxRounds = 32

// Provision finds a place for each pending pod: on a node that exists or is on
// its way if there is room, else on the cheapest set of new nodes.
func Provision(snapshot *model.Snapshot, options Options) *Plan {
	if len(snapshot.Pending) == 0 {
		return &Plan{}
	}
	p := newPlanner(snapshot, options)

	// 1. Pods return to the nodes that earlier plans bought for them.
	p.honourEarlierPlans()

	for range maxRounds {
		before := p.waiting()
		// 2. The others take spare room, or are given a domain in which to get a new node.
		p.seatAll()
		// 3. Those are packed onto new nodes, heaviest pools first.
		p.packItems()
		// 4. Pods that a limit left out give up their seats, and so do those that leaned on them.
		p.releaseUnpacked()
		if left := p.waiting(); left == 0 || left >= before {
			break
		}
	}

	// 5. Nodes are merged where that costs nothing.
	p.fleet.Tidy()
	return p.result()
}

// planner is the state of one Provision call. It deals in counts; pods are
// named only in the result.
type planner struct {
	market  *fit.Market
	fleet   *pack.Fleet
	cohorts []*cohort
	// onHosts counts the pods seated on each existing node.
	onHosts map[*fit.Host]map[*cohort]int
	// seats lists the pods that count in some domain, in an order in which kube-scheduler could bind them.
	seats []seat
	round
}

// round is what has been set aside for the next packing.
type round struct {
	items map[int][]*pack.Item // by pool weight
	// unspent is the headroom less the requests of the items: a cheap way to stop at a limit.
	unspent fit.Headroom
	// load is the CPU sent to each cell, to keep zones even.
	load map[*fit.Cell]int64
	// followers counts the pods that want a node of each host affinity group, less the nodes opened for them.
	followers map[*fit.Group]int
}

func newPlanner(snapshot *model.Snapshot, options Options) *planner {
	cohorts := cohortsOf(snapshot.Pending)
	shapes := make([]*model.Shape, len(cohorts))
	for i, c := range cohorts {
		shapes[i] = c.shape
	}
	market := fit.NewMarket(snapshot, shapes)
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

// sweep offers each cohort a turn until none can use it: one pod's seat can open another's.
func (p *planner) sweep(turn func(*cohort)) {
	for progress := true; progress; {
		progress = false
		for _, c := range p.cohorts {
			if before := c.waiting; before > 0 {
				turn(c)
				progress = progress || c.waiting < before
			}
		}
	}
}

func (p *planner) packItems() {
	for _, weight := range slices.Backward(slices.Sorted(maps.Keys(p.items))) {
		p.fleet.Pack(p.items[weight], weight)
	}
}
