package plan

import (
	"cmp"
	"maps"
	"slices"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// member is a node that may be removed.
type member struct {
	host *fit.Host
	// pods are resolved.
	pods []*model.Pod
	// price includes the overhead of a node. waste is how much more that is than its pods are worth.
	price, waste model.Price
	// toll is the saving that its removal takes: plainToll, or more once its pool is tight.
	toll, plainToll model.Price
	// taken members are in a move, or are to receive pods.
	taken bool
}

func (m *member) pool() string { return m.host.Node.Pool }

func (m *member) evictions() int {
	return len(slices.DeleteFunc(slices.Clone(m.pods), func(pod *model.Pod) bool { return pod.Buffer != "" }))
}

func (m *member) isSpot() bool {
	return m.host.Node.Labels[karpv1.LabelCapacityType] == karpv1.CapacityTypeSpot
}

// disrupter is the state of one pass.
type disrupter struct {
	Removals
	snapshot   *model.Snapshot
	options    Options
	market     *fit.Market
	headroom   fit.Headroom
	menus      *menus
	prices     map[*model.Node]model.Price
	hosts      map[*model.Node]*fit.Host
	members    map[*fit.Host]*member
	appraisals map[string]*appraisal
	// rank is a host's waste for each eviction.
	rank map[*fit.Host]float64
	// slack is the waste that each pool has to lose before it is tight.
	slack     map[string]model.Price
	evictions int
	// tied has the ties of the nodes that are in a move.
	tied []string
	// successors are the stock's nodes for those of static pools, and staticRoom how many more each such pool may have.
	stock      *stock
	successors map[*model.Node]*model.Node
	staticRoom map[string]int
	result     *Disruption
}

func newDisrupter(snapshot *model.Snapshot, removals Removals, options Options) *disrupter {
	d := &disrupter{
		Removals: removals, snapshot: snapshot.WithPending(snapshot.Moving), options: options, prices: fit.Prices(snapshot),
		headroom: fit.HeadroomOf(snapshot.Pools, snapshot.Nodes), hosts: map[*model.Node]*fit.Host{}, members: map[*fit.Host]*member{},
		rank: map[*fit.Host]float64{}, result: &Disruption{Kept: map[*model.Node]string{}},
	}
	d.Pools, d.stock, d.successors, d.staticRoom = maps.Clone(d.Pools), newStock(snapshot), map[*model.Node]*model.Node{}, map[string]int{}
	// A buffer's pods are moved like those that run, so that its room is kept.
	buffered := BufferSeats(snapshot, options)
	d.stockUp()
	shapes, pods, resolver := map[string]*model.Shape{}, map[*model.Node][]*model.Pod{}, snapshot.Resolver()
	for _, node := range slices.Concat(removals.Due, removals.Optional) {
		pods[node] = append(toMove(snapshot, resolver, node), buffered[node]...)
		for _, pod := range pods[node] {
			shapes[pod.Shape.ID] = pod.Shape
		}
	}
	for _, pod := range d.snapshot.ResolvedPending() {
		shapes[pod.Shape.ID] = pod.Shape
	}
	sorted := slices.SortedFunc(maps.Values(shapes), func(a, b *model.Shape) int { return cmp.Compare(a.ID, b.ID) })
	d.market = fit.NewMarket(d.snapshot, sorted, options.Terms)
	d.menus = newMenus(d.market)
	for _, host := range d.market.Hosts {
		d.hosts[host.Node] = host
		_, host.Closed = d.stock.planned[host.Node]
		for _, pod := range buffered[host.Node] {
			d.market.Settle(host, pod)
		}
		if own, ok := pods[host.Node]; ok {
			m := &member{host: host, pods: own, price: d.prices[host.Node] + options.NodeOverhead}
			d.members[host], m.plainToll = m, tollOf(m, d.Pools[m.pool()].Payback)
		}
	}
	return d
}

func (d *disrupter) seatWaiting() {
	p := plannerIn(d.market, d.headroom.Clone(), cohortsOf(d.snapshot.ResolvedPending()), Options{IgnorePreferences: true}, newQuotas())
	p.trial = &trialRules{}
	p.honourEarlierPlans()
	p.seatAll(0)
	for host := range p.onHosts {
		d.spare(host, "pods are on their way to it")
	}
	for _, host := range d.market.Hosts {
		host.Closed = host.Node.Stage != model.Initialized
	}
}

// spare keeps a host from being removed in this pass.
func (d *disrupter) spare(host *fit.Host, why string) {
	if m := d.members[host]; m != nil && !m.taken {
		m.taken, d.result.Kept[host.Node] = true, why
	}
}

func (d *disrupter) close(lists ...[]*model.Node) {
	for _, node := range slices.Concat(lists...) {
		if host := d.hosts[node]; host != nil {
			host.Closed = true
		}
	}
}

func (d *disrupter) lookUp(nodes []*model.Node) []*member {
	var members []*member
	for _, node := range nodes {
		if m := d.members[d.hosts[node]]; m != nil && !m.taken {
			members = append(members, m)
		}
	}
	return members
}

// fillFirst puts the least wasteful hosts first, so that the worst stay cheap to remove.
func (d *disrupter) fillFirst(a, b *fit.Host) int { return cmp.Compare(d.rank[a], d.rank[b]) }

func (d *disrupter) whyIncomplete(t *trial) string {
	for _, c := range t.cohorts {
		if c.waiting > 0 || c.shape.Unsupported != "" {
			return "pod " + c.pods[0].Key() + " would have no place: " + c.reason(t.fleet.Headroom).String()
		}
	}
	return "its replacement would pass a pool's limits"
}

func (d *disrupter) orders(t *trial) *orderWriter {
	w := newOrderWriter(t.fleet)
	w.menus = d.menus
	return w
}

// accept applies a trial to the market, so that later ones count with it.
func (d *disrupter) accept(t *trial, reason karpv1.DisruptionReason, plan *Plan) {
	move := Move{Reason: reason, Plan: *plan, Saving: -plan.HourlyCost()}
	for _, m := range t.members {
		m.taken, m.host.Closed, d.tied = true, true, append(d.tied, d.Ties[m.host.Node]...)
		m.host.Count(-1)
		terms := d.Pools[m.pool()]
		terms.DueBudget, terms.OptionalBudget = terms.DueBudget-1, terms.OptionalBudget-1
		d.Pools[m.pool()] = terms
		delete(d.result.Kept, m.host.Node)
		move.Remove, move.Saving, move.Evictions = append(move.Remove, m.host.Node), move.Saving+d.prices[m.host.Node], move.Evictions+m.evictions()
	}
	t.count(1)
	for host := range t.onHosts {
		d.spare(host, "pods are on their way to it")
	}
	// A claim is charged as its largest fall-back until it has launched.
	d.headroom = t.fleet.Headroom
	for i, node := range t.fleet.Nodes {
		offer := t.fleet.OfferOf(node)
		d.headroom.Charge(offer.Pool.Name, offer.Type.Capacity, -1)
		d.headroom.Charge(offer.Pool.Name, plan.NewNodes[i].Ceiling, 1)
	}
	d.evictions += move.Evictions
	d.result.Moves = append(d.result.Moves, move)
}
