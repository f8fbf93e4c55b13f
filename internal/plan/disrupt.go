package plan

import (
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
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
	// Surplus nodes go whatever becomes of their pods. Only AtRest reads this.
	Surplus []*model.Node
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
	// Static pools have their due nodes replaced one for one.
	Static bool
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
	var repacked []*member
	for _, m := range d.lookUp(removals.Due) {
		if d.Pools[m.pool()].Static {
			d.replaceStatic(m)
		} else {
			repacked = append(repacked, m)
		}
	}
	for _, group := range d.groups(repacked, karpv1.DisruptionReasonDrifted) {
		d.replace(group)
	}

	// 3. The others go where that saves enough.
	d.close(removals.Unsettled)
	d.consolidate(d.lookUp(removals.Optional))
	return d.result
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
