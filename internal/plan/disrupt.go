package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

const (
	// maxMembers is the most nodes in one move. More would pack little better, and wait for each other's replacements.
	maxMembers = 64
	// unhurriedNodes is the most candidates for which each trial is packed with full care.
	unhurriedNodes = 200
)

// Removals says which nodes may be removed, and on what terms.
type Removals struct {
	// Due nodes are to be replaced whatever that costs, in this order.
	Due []*model.Node
	// Optional nodes may go if that saves enough.
	Optional []*model.Node
	// Unsettled nodes take no pods for the sake of a saving. Outdated ones take none at all.
	Unsettled, Outdated []*model.Node
	// Ties name what keeps nodes from leaving together. Of those that share a name, one may go.
	Ties  map[*model.Node][]string
	Pools map[string]PoolTerms
	// MaxEvictions bounds the pods of all moves, unless a single node has more. Zero means no bound.
	MaxEvictions int
	// MaxDueEvictions is a further such bound, on the moves of due nodes.
	MaxDueEvictions int
	SpotToSpot      bool
}

// PoolTerms are one pool's conditions.
type PoolTerms struct {
	// DueBudget and OptionalBudget are how many more nodes may leave. Each node that does counts against both.
	DueBudget, OptionalBudget int
	// Payback is the time within which a saving must repay the cost of its move.
	Payback  time.Duration
	Balanced bool
}

// Move replaces some nodes. The moves of one result can be made together.
type Move struct {
	Reason karpv1.DisruptionReason
	Remove []*model.Node
	// Plan has a place for each of their pods.
	Plan
	// Saving is by how much the hourly price falls. It may be negative for due nodes.
	Saving    model.Price
	Evictions int
}

// Disruption is what to do about the removable nodes.
type Disruption struct {
	Moves []Move
	// Kept says why each node that was looked at and is in no move stays.
	Kept map[*model.Node]string
}

// Disrupt replaces the due nodes, then consolidates the optional ones, within the budgets.
func Disrupt(snapshot *model.Snapshot, removals Removals, options Options) *Disruption {
	d := newDisrupter(snapshot, removals, options)

	// 1. Pods that are pending, or already on the move, keep the room that they count on.
	d.seatWaiting()

	// 2. Due nodes go in groups, which are split until their pods have a place.
	d.close(removals.Outdated, removals.Due)
	for _, group := range d.groups(d.lookUp(removals.Due), karpv1.DisruptionReasonDrifted) {
		d.replace(group)
	}

	// 3. The others go where that saves enough.
	d.close(removals.Unsettled)
	d.consolidate(d.lookUp(removals.Optional))
	return d.result
}

// member is a node that may be removed.
type member struct {
	host *fit.Host
	// pods have their volumes resolved.
	pods []*model.Pod
	// price includes the overhead of a node. waste is how much more that is than its pods are worth.
	price, waste model.Price
	// toll is the saving that its removal takes: plainToll, or more once its pool is tight.
	toll, plainToll model.Price
	// taken members are in a move, or are to receive pods.
	taken bool
}

func (m *member) pool() string { return m.host.Node.Pool }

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
	tied   []string
	result *Disruption
}

func newDisrupter(snapshot *model.Snapshot, removals Removals, options Options) *disrupter {
	d := &disrupter{
		Removals: removals, snapshot: snapshot.WithPending(snapshot.Moving), options: options, prices: fit.Prices(snapshot),
		headroom: fit.HeadroomOf(snapshot.Pools, snapshot.Nodes), hosts: map[*model.Node]*fit.Host{}, members: map[*fit.Host]*member{},
		rank: map[*fit.Host]float64{}, result: &Disruption{Kept: map[*model.Node]string{}},
	}
	d.Pools = maps.Clone(d.Pools)
	shapes, pods := map[string]*model.Shape{}, map[*model.Node][]*model.Pod{}
	for _, node := range slices.Concat(removals.Due, removals.Optional) {
		pods[node] = node.Workloads()
		for i, pod := range pods[node] {
			pods[node][i] = snapshot.Storage.Resolve(pod)
			shapes[pods[node][i].Shape.ID] = pods[node][i].Shape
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

func (d *disrupter) budget(pool string, reason karpv1.DisruptionReason) int {
	if reason == karpv1.DisruptionReasonDrifted {
		return d.Pools[pool].DueBudget
	}
	return d.Pools[pool].OptionalBudget
}

// groups cuts a list, in its order, into groups that the budgets would allow, each by itself.
func (d *disrupter) groups(members []*member, reason karpv1.DisruptionReason) [][]*member {
	var groups [][]*member
	for len(members) > 0 {
		group := d.allowed(members, reason)
		if len(group) == 0 {
			break
		}
		groups = append(groups, group)
		members = slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return slices.Contains(group, m) })
	}
	return groups
}

// allowed returns the first of the members that can still go together.
func (d *disrupter) allowed(members []*member, reason karpv1.DisruptionReason) []*member {
	var group []*member
	spent, evictions, tied := map[string]int{}, d.evictions, slices.Clone(d.tied)
	most := cmp.Or(d.MaxEvictions, math.MaxInt)
	if reason == karpv1.DisruptionReasonDrifted {
		most = min(most, cmp.Or(d.MaxDueEvictions, math.MaxInt))
	}
	for _, m := range members {
		overCap := evictions > 0 && len(m.pods) > 0 && evictions+len(m.pods) > most
		ties := d.Ties[m.host.Node]
		if slices.ContainsFunc(ties, func(tie string) bool { return slices.Contains(tied, tie) }) {
			continue
		}
		if len(group) < maxMembers && !m.taken && !overCap && spent[m.pool()] < d.budget(m.pool(), reason) {
			group, evictions, tied = append(group, m), evictions+len(m.pods), append(tied, ties...)
			spent[m.pool()]++
		}
	}
	return group
}

func (d *disrupter) replace(group []*member) {
	if group = d.allowed(group, karpv1.DisruptionReasonDrifted); len(group) == 0 {
		return
	}
	switch t := d.try(group, true); {
	case t.complete:
		d.accept(t, karpv1.DisruptionReasonDrifted, t.resultBy(d.orders(t)))
	case len(group) == 1:
		d.result.Kept[group[0].host.Node] = d.whyIncomplete(t)
	default:
		d.replace(group[:len(group)/2])
		d.replace(group[len(group)/2:])
	}
}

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
		move.Remove, move.Saving, move.Evictions = append(move.Remove, m.host.Node), move.Saving+d.prices[m.host.Node], move.Evictions+len(m.pods)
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
