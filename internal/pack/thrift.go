package pack

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// A tariff says what an offer costs, in whatever is scarce.
type tariff func(*fit.Offer) float64

// inMoney is never zero, so that free capacity has a finite yield.
func inMoney(offer *fit.Offer) float64 { return float64(offer.Price) + 1 }

// inHeadroom charges the largest share that an offer takes of any of its pool's
// limits. Money only breaks ties.
func inHeadroom(headroom fit.Headroom) tariff {
	const wholeLimit = 1e15
	return func(offer *fit.Offer) float64 {
		var share float64
		for name, left := range headroom[offer.Pool.Name] {
			share = max(share, float64(fit.Charged(offer.Type.Capacity, name))/float64(max(left, 1)))
		}
		return share*wholeLimit + inMoney(offer)
	}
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
		if f.packBy(inHeadroom(f.Headroom.Clone()), items, weight, false); podsLeft(items) >= cheapLeft {
			redo()
		}
	}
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
