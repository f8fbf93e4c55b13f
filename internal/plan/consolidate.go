package plan

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

const (
	underutilized = karpv1.DisruptionReasonUnderutilized
	// efficient is the share of a group's waste that a trial must recover to be taken even if its halves, each alone, seem to gain more.
	efficient = 0.75
	// secondHalfTolls is how many times its toll each half of a group must add to the saving of the other.
	secondHalfTolls = 3
	// spotChoice is how many cheaper types one spot node's replacement must have.
	spotChoice = 15
)

// consolidate makes the moves that save the most for each eviction first.
func (d *disrupter) consolidate(members []*member) {
	members = slices.DeleteFunc(members, func(m *member) bool {
		_, known := d.prices[m.host.Node]
		if !known {
			d.result.Kept[m.host.Node] = "its price is not known"
		}
		return !known
	})
	d.appraise(members)
	d.measureSlack(members)
	slices.SortStableFunc(members, func(a, b *member) int {
		return cmp.Or(d.fillFirst(b.host, a.host), cmp.Compare(a.host.Node.ID(), b.host.Node.ID()))
	})

	// 1. Nodes that cost well above what their pods are worth are repacked together.
	for _, spot := range []bool{false, true} {
		alike := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.isSpot() != spot })
		wasteful := slices.DeleteFunc(slices.Clone(alike), func(m *member) bool { return m.waste <= m.toll })
		for _, group := range d.groups(wasteful, underutilized) {
			if !d.tighten(group, alike) {
				d.repack(d.worthRepacking(group))
			}
		}
	}

	// 2. Any two that would share a node are merged, however far apart they rank.
	for _, pair := range d.promisingPairs(members) {
		if len(d.allowed(pair, underutilized)) == 2 {
			d.take(d.tryToSave(pair))
		}
	}

	// 3. Any node at all may go if its pods fit in the others' spare room, or nearly.
	for _, m := range members {
		if len(d.allowed([]*member{m}, underutilized)) == 0 {
			continue
		}
		if d.mightSave(m) {
			d.take(d.tryToSave([]*member{m}))
		} else {
			d.keep(m, fmt.Sprintf("it is well used: it costs $%.4f an hour, and its pods would cost $%.4f in the cheapest fleet", m.price.Dollars(), (m.price-m.waste).Dollars()))
		}
	}
}

func (d *disrupter) keep(m *member, why string) {
	if d.result.Kept[m.host.Node] == "" {
		d.result.Kept[m.host.Node] = why
	}
}

func (d *disrupter) tryToSave(group []*member) *trial {
	return d.try(group, d.SpotToSpot || slices.ContainsFunc(group, func(m *member) bool { return !m.isSpot() }))
}

// repack moves a group as one, unless its halves would gain as much. That weeds out the members that nothing improves.
func (d *disrupter) repack(group []*member) {
	if group = d.allowed(group, underutilized); len(group) == 0 {
		return
	}
	whole := d.tryToSave(group)
	if len(group) == 1 || whole.complete && whole.saving <= 0 {
		d.take(whole)
		return
	}
	first, second := group[:(len(group)+1)/2], group[(len(group)+1)/2:]
	if !d.beatsHalves(whole, first, second) || !d.take(whole) {
		d.repack(first)
		d.repack(second)
	}
}

func (d *disrupter) beatsHalves(whole *trial, first, second []*member) bool {
	if whole.gain() == 0 {
		return false
	}
	// One half's pods may fill the other half's spare room, which then need not move at all.
	var apart model.Price
	for _, members := range [][]*member{first, second} {
		half := d.tryToSave(members)
		apart += half.gain()
		if half.gain() > 0 && whole.saving-half.saving < secondHalfTolls*(whole.toll-half.toll) {
			return false
		}
	}
	var waste model.Price
	for _, m := range whole.members {
		waste += m.waste
	}
	return float64(whole.saving) >= efficient*float64(waste) || whole.gain() > apart
}

// take accepts a trial that gains something and meets its pools' terms.
func (d *disrupter) take(t *trial) bool {
	plan, objection := d.judge(t)
	if objection == "" {
		d.accept(t, underutilized, plan)
		d.spendSlack(t)
	} else if len(t.members) == 1 {
		d.result.Kept[t.members[0].host.Node] = objection
	}
	return objection == ""
}

func (d *disrupter) judge(t *trial) (plan *Plan, objection string) {
	switch {
	case !t.complete && len(t.members) > 1:
		return nil, "some pod would have no place"
	case !t.complete && !t.trial.mayLaunch:
		return nil, "its pods do not fit on other nodes, and the feature gate SpotToSpotConsolidation is off"
	case !t.complete:
		return nil, d.whyIncomplete(t)
	case t.saving <= 0:
		price := t.members[0].price
		return nil, fmt.Sprintf("no cheaper nodes would hold its pods: it costs $%.4f an hour, and the best others $%.4f", price.Dollars(), (price - t.saving).Dollars())
	case t.gain() == 0:
		return nil, fmt.Sprintf("a move would save $%.4f an hour, and must save more than $%.4f", t.saving.Dollars(), t.toll.Dollars())
	case !d.balanced(t):
		return nil, "the saving is too small a share of its pool's price for the policy Balanced"
	}
	// Whichever fall-backs the cloud picks, the move still repays its toll.
	orders := d.orders(t)
	orders.markup = new(t.gain() / model.Price(max(len(t.fleet.Nodes), 1)))
	plan = t.resultBy(orders)
	for _, node := range plan.NewNodes {
		if node.MinValuesRelaxed && !d.options.BestEffortMinValues {
			return nil, "too few cheaper types are left for its pool's minValues"
		}
		if len(t.members) == 1 && t.members[0].isSpot() && node.Offering.CapacityType == karpv1.CapacityTypeSpot && node.types() < spotChoice {
			return nil, fmt.Sprintf("fewer than %d spot types are cheaper", spotChoice)
		}
	}
	return plan, ""
}

func (n *NewNode) types() int {
	i := slices.IndexFunc(n.Order.Requirements, func(r model.Requirement) bool { return r.Key == corev1.LabelInstanceTypeStable })
	return len(n.Order.Requirements[i].Values)
}

// promisingPairs gives each node the partner with which one new node would save the most, going by size alone.
func (d *disrupter) promisingPairs(members []*member) [][]*member {
	type sized struct {
		*member
		offers fit.Set
		used   fit.Vector
	}
	var open []sized
	for _, m := range members {
		if m.taken || m.isSpot() && !d.SpotToSpot || len(m.pods) == 0 {
			continue
		}
		s := sized{member: m, used: make(fit.Vector, len(d.market.Dimensions))}
		for _, pod := range m.pods {
			a := d.appraisals[pod.Shape.ID]
			s.used.Add(a.class.Demand, 1)
			if s.offers == nil {
				s.offers = a.class.Offers()
			}
			s.offers = d.market.Both(s.offers, a.class.Offers())
		}
		open = append(open, s)
	}
	var pairs [][]*member
	paired := map[*member]bool{}
	for i, a := range open {
		var partner *member
		var most model.Price
		for _, b := range open[i+1:] {
			// The pods are worth what they are, so no pair saves more than it wastes.
			if paired[a.member] || paired[b.member] || a.waste+b.waste-a.toll-b.toll <= most {
				continue
			}
			if offer := d.market.Cheapest(d.market.Both(a.offers, b.offers), a.used.Plus(b.used), fit.Any); offer >= 0 {
				if gain := a.price + b.price - a.toll - b.toll - d.market.Offers[offer].Price; gain > most {
					partner, most = b.member, gain
				}
			}
		}
		if partner != nil {
			pairs, paired[partner] = append(pairs, []*member{a.member, partner}), true
		}
	}
	return pairs
}

// mightSave bounds a node's saving, by taking for free as many of its pods of each shape as other nodes have room for.
func (d *disrupter) mightSave(m *member) bool {
	bound, seen := float64(m.waste), map[string]int{}
	for _, pod := range m.pods {
		a := d.appraisals[pod.Shape.ID]
		seen[pod.Shape.ID]++
		if seen[pod.Shape.ID] <= a.places-m.host.Room.Holds(a.class.Demand) {
			bound += a.worth
		}
	}
	return bound > float64(m.toll)
}
