package pack

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// balancePatience is how often a balance raises penalties before it gives up.
const balancePatience = 12

// tray is a node that may be overfull while pods are moved about.
type tray struct {
	// offer is none for a node that must be emptied.
	offer, weight int
	room, used    fit.Vector
	tally         fit.Tally
	loads         []fit.Load
	// penalty is what one unit too many costs, in each dimension.
	penalty []float64
}

// balance moves and swaps pods between nodes until none is overfull. Where no
// move helps, it raises the penalties of the overflows that persist, which
// pushes them on to nodes that may have a way out.
type balance struct {
	trays []*tray
	work  int
}

func newBalance(market *fit.Market, nodes []*Node, offers []int, total fit.Vector) *balance {
	b := &balance{}
	for i, offer := range offers {
		t := &tray{offer: offer, room: make(fit.Vector, len(total)), used: make(fit.Vector, len(total))}
		if offer != none {
			t.room, t.weight = market.Offers[offer].Room, market.Offers[offer].Pool.Weight
		} else {
			t.weight = market.Offers[nodes[i].Offer].Pool.Weight
		}
		for _, amount := range total {
			t.penalty = append(t.penalty, 1/float64(max(amount, 1)))
		}
		if i < len(nodes) {
			for _, load := range nodes[i].Loads {
				t.add(load, load.Count)
			}
		}
		b.trays = append(b.trays, t)
		b.work += 8 * len(t.loads)
	}
	return b
}

func (t *tray) add(load fit.Load, count int) {
	load.Count = count
	t.used.Add(load.Class.Demand, count)
	t.tally.Add(load.Class, count)
	t.loads = withLoad(t.loads, load)
}

// overflow is the tray's penalty were one pod to come and another to go. Either may be nil.
func (t *tray) overflow(in, out fit.Vector) float64 {
	var sum float64
	for d, over := range t.used {
		if in != nil {
			over += in[d]
		}
		if out != nil {
			over -= out[d]
		}
		over -= max(t.room[d], 0)
		if over > 0 {
			sum += float64(over) * t.penalty[d]
		}
	}
	return sum
}

func (t *tray) accepts(load fit.Load) bool { return t.offer != none && load.Cell.Offers.Has(t.offer) }

// admits applies the rules over hosts, once another pod, if any, has left.
func (t *tray) admits(in, out *fit.Class) bool {
	if out == nil || !out.Hosted() {
		return t.tally.Caps(in) > 0
	}
	t.tally.Add(out, -1)
	defer t.tally.Add(out, 1)
	return t.tally.Caps(in) > 0
}

// settle reports whether it found a place for every pod.
func (b *balance) settle() bool {
	for stalled := 0; stalled < balancePatience; {
		overfull, moved := false, false
		for _, t := range b.trays {
			if t.overflow(nil, nil) > 0 {
				overfull = true
				moved = b.relieve(t) || moved
			}
		}
		if !overfull {
			return true
		}
		if moved {
			continue
		}
		stalled++
		for _, t := range b.trays {
			for d := range t.used {
				if t.used[d] > max(t.room[d], 0) {
					t.penalty[d] *= 3
				}
			}
		}
	}
	return false
}

// exchange takes one pod to another tray, and perhaps one back.
type exchange struct {
	to        *tray
	out, back fit.Load
}

// relieve makes the move or swap out of a tray that lowers the penalties most, if any does.
func (b *balance) relieve(from *tray) bool {
	var best exchange
	own := from.overflow(nil, nil)
	gain := own * 1e-9
	for i, out := range from.loads {
		demand := out.Class.Demand
		relief := own - from.overflow(nil, demand)
		if relief <= gain || slices.ContainsFunc(from.loads[:i], func(l fit.Load) bool { return standsFor(l, out) }) {
			continue
		}
		for _, to := range b.trays {
			// A pod stays in pools of its weight.
			if to == from || to.weight != from.weight || !to.accepts(out) {
				continue
			}
			other := to.overflow(nil, nil)
			if g := relief + other - to.overflow(demand, nil); g > gain && to.admits(out.Class, nil) {
				gain, best = g, exchange{to: to, out: out}
			}
			b.work += 1 + len(to.loads)
			for _, back := range to.loads {
				if !from.accepts(back) {
					continue
				}
				g := own + other - to.overflow(demand, back.Class.Demand)
				if g <= gain {
					continue
				}
				g -= from.overflow(back.Class.Demand, demand)
				if g > gain && to.admits(out.Class, back.Class) && from.admits(back.Class, out.Class) {
					gain, best = g, exchange{to, out, back}
				}
			}
		}
	}
	return best.makeFrom(from)
}

func (e exchange) makeFrom(from *tray) bool {
	if e.to == nil {
		return false
	}
	from.add(e.out, -1)
	e.to.add(e.out, 1)
	if e.back.Class != nil {
		e.to.add(e.back, -1)
		from.add(e.back, 1)
	}
	return true
}

// standsFor reports whether any move of b's pods could be made with a's.
func standsFor(a, b fit.Load) bool {
	return a.Cell == b.Cell && !a.Class.Hosted() && slices.Equal(a.Class.Demand, b.Class.Demand)
}
