// Package pack chooses the cheapest set of new nodes for pods whose domains are settled.
//
// Each pod has a value: what its resources cost in the cheapest fractional
// fleet, read off the dual of a small linear program. Four steps follow, and
// each takes what the one before has left:
//
//   - bulk: where many nodes hold few sizes of pod, column generation finds
//     the best mix of ways to fill a node, and its whole nodes are bought.
//   - greedy: one trial node of each undominated offer is filled, and the best
//     value per dollar is bought for as long as its pods last.
//   - merge: one node replaces two wherever that costs no more.
//   - refit: among the most wasteful nodes, one or two become cheaper ones, and
//     pods are moved about until all fit again.
//
// Every search is bounded by a count of steps, never by time, so plans repeat.
package pack

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// Item is pods of one class that must all go to offers of one cell.
type Item struct {
	Class *fit.Class
	Cell  *fit.Cell
	// Left is how many still have no node.
	Left int
}

// Fleet is the new nodes of one plan.
type Fleet struct {
	Market *fit.Market
	// Headroom is what the pools' limits leave, after the nodes.
	Headroom fit.Headroom
	Nodes    []*Node
	// Hurried fleets are refitted less, for a caller that makes hundreds.
	Hurried bool

	scratch fit.Vector
}

// Pack buys nodes from pools of the given weight until the items are placed or
// the pools' limits allow no more. If the cheapest nodes use up a limit too
// soon, it takes those that make the most of the limit instead.
// Where the limits are known to bind, the bulk step, which is blind to them, is left out.
func (f *Fleet) Pack(items []*Item, weight int, limitsBind bool) {
	undo := f.checkpoint(items)
	f.packBy(inMoney, items, weight, !limitsBind)
	if cheapLeft := podsLeft(items); cheapLeft > 0 {
		redo := f.checkpoint(items)
		undo()
		f.packBy(inHeadroom(f.Headroom.Clone()), items, weight, false)
		if podsLeft(items) >= cheapLeft {
			redo()
		}
	}
}

// Tidy makes the fleet cheaper without adding or dropping a pod.
func (f *Fleet) Tidy() {
	f.cheapen()
	f.merge()
	f.refit()
}

// packBy fills reserved capacity first: it is paid for, and its price says nothing of what a pod is worth.
func (f *Fleet) packBy(cost tariff, items []*Item, weight int, inBulk bool) {
	reserved, others := f.onSale(weight)
	if len(reserved) > 0 {
		// Pods that can go nowhere else come first.
		needy := slices.DeleteFunc(slices.Clone(items), func(item *Item) bool { return slices.ContainsFunc(others, item.Cell.Offers.Has) })
		newPacker(f, cost, needy, reserved).buyGreedily()
		newPacker(f, cost, items, reserved).buyGreedily()
	}
	p := newPacker(f, cost, items, others)
	if inBulk {
		p.buyInBulk()
	}
	p.buyGreedily()
}

func (f *Fleet) onSale(weight int) (reserved, others []int) {
	for i := range f.Market.Tier(weight).All() {
		switch offer := &f.Market.Offers[i]; {
		case offer.Offering.Unavailable:
		case offer.Offering.Reservation != nil:
			reserved = append(reserved, i)
		default:
			others = append(others, i)
		}
	}
	return reserved, others
}

// checkpoint returns a function that takes the fleet and the items back to now. Packing only adds nodes.
func (f *Fleet) checkpoint(items []*Item) func() {
	nodes, headroom, left := slices.Clone(f.Nodes), f.Headroom.Clone(), make([]int, len(items))
	for i, item := range items {
		left[i] = item.Left
	}
	return func() {
		f.Nodes, f.Headroom = nodes, headroom
		for i, item := range items {
			item.Left = left[i]
		}
	}
}

func podsLeft(items []*Item) int {
	left := 0
	for _, item := range items {
		left += item.Left
	}
	return left
}
