package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// orderWriter turns planned nodes into orders for the cloud.
//
// An order is a product (types × zones × capacity types) from which the cloud
// may pick any member, so every member must suit the node's pods.
type orderWriter struct {
	fleet *pack.Fleet
	// slack is the headroom that larger fall-backs may use, shared among the unwritten nodes of a pool.
	slack     fit.Headroom
	unwritten map[*model.Pool]int
	shelves   map[*model.Pool][]shelf
}

// shelf is one pool's offers of one instance type.
type shelf struct {
	instanceType *model.InstanceType
	offers       []int
}

func newOrderWriter(fleet *pack.Fleet) *orderWriter {
	w := &orderWriter{fleet: fleet, slack: fleet.Headroom.Clone(), unwritten: map[*model.Pool]int{}, shelves: map[*model.Pool][]shelf{}}
	for _, node := range fleet.Nodes {
		w.unwritten[fleet.OfferOf(node).Pool]++
	}
	for pool := range w.unwritten {
		position := map[*model.InstanceType]int{}
		for i := range fleet.Market.OffersOf(pool).All() {
			t := fleet.Market.Offers[i].Type
			if _, ok := position[t]; !ok {
				position[t] = len(w.shelves[pool])
				w.shelves[pool] = append(w.shelves[pool], shelf{instanceType: t})
			}
			w.shelves[pool][position[t]].offers = append(w.shelves[pool][position[t]].offers, i)
		}
	}
	return w
}

// outline is the zones and capacity types of an order, and the node that it is for.
type outline struct {
	node                 *pack.Node
	chosen               *fit.Offer
	zones, capacityTypes []string
}

func (w *orderWriter) write(node *pack.Node) NewNode {
	chosen := w.fleet.OfferOf(node)
	o := w.widest(node)

	allowance := w.allowance(chosen)
	ceiling, daemons := model.Resources{}, maps.Clone(chosen.Daemons)
	var types []string
	for _, s := range w.shelves[chosen.Pool] {
		sample := w.suits(s, o)
		if sample == nil || exceeds(s.instanceType.Capacity, allowance) {
			continue
		}
		types = append(types, s.instanceType.Name)
		for name := range allowance {
			ceiling[name] = max(ceiling[name], fit.Charged(s.instanceType.Capacity, name))
		}
		for name, amount := range daemons {
			daemons[name] = min(amount, sample.Daemons[name])
		}
	}
	w.slack.Buy(chosen, -1)
	w.slack.Charge(chosen.Pool.Name, ceiling, 1)
	w.unwritten[chosen.Pool]--

	requests := w.fleet.Market.Dimensions.Resources(node.Used)
	requests.Add(daemons)
	return NewNode{
		Pool: chosen.Pool, Type: chosen.Type, Offering: chosen.Offering, Ceiling: ceiling,
		Order: model.Order{Requirements: o.requirements(types), Labels: chosen.Custom, Requests: requests},
	}
}

// widest allows every zone, and then every capacity type, in which the planned type suits the node.
func (w *orderWriter) widest(node *pack.Node) outline {
	chosen := w.fleet.OfferOf(node)
	o := outline{node: node, chosen: chosen, zones: []string{chosen.Offering.Zone}, capacityTypes: []string{chosen.Offering.CapacityType}}
	shelves := w.shelves[chosen.Pool]
	own := shelves[slices.IndexFunc(shelves, func(s shelf) bool { return s.instanceType == chosen.Type })]
	widen := func(values *[]string, value string) {
		if !slices.Contains(*values, value) {
			if *values = append(*values, value); w.suits(own, o) == nil {
				*values = (*values)[:len(*values)-1]
			}
		}
	}
	for _, i := range own.offers {
		widen(&o.zones, w.fleet.Market.Offers[i].Offering.Zone)
	}
	for _, i := range own.offers {
		widen(&o.capacityTypes, w.fleet.Market.Offers[i].Offering.CapacityType)
	}
	return o
}

// suits returns one of the type's offers if all that the cloud could pick within the outline hold the node's pods.
func (w *orderWriter) suits(s shelf, o outline) *fit.Offer {
	var sample *fit.Offer
	for _, i := range s.offers {
		offer := &w.fleet.Market.Offers[i]
		if !slices.Contains(o.zones, offer.Offering.Zone) || !slices.Contains(o.capacityTypes, offer.Offering.CapacityType) ||
			len(offer.Custom)+len(o.chosen.Custom) > 0 && !maps.Equal(offer.Custom, o.chosen.Custom) {
			continue
		}
		if !o.node.Allowed.Has(i) || !offer.Room.Covers(o.node.Used) {
			return nil
		}
		if !offer.Offering.Unavailable {
			sample = offer
		}
	}
	return sample
}

// allowance is the most that a fall-back may take from each of the pool's limits.
func (w *orderWriter) allowance(chosen *fit.Offer) model.Resources {
	allowance := model.Resources{}
	for name, slack := range w.slack[chosen.Pool.Name] {
		allowance[name] = fit.Charged(chosen.Type.Capacity, name) + max(slack, 0)/int64(w.unwritten[chosen.Pool])
	}
	return allowance
}

func exceeds(capacity, allowance model.Resources) bool {
	for name, most := range allowance {
		if fit.Charged(capacity, name) > most {
			return true
		}
	}
	return false
}

// requirements are the pool's, with one list in place of its entries for each key that the order settles.
func (o outline) requirements(types []string) model.Requirements {
	settled := model.Requirements{
		model.In(corev1.LabelInstanceTypeStable, slices.Sorted(slices.Values(types))...),
		model.In(karpv1.LabelNodePool, o.chosen.Pool.Name),
	}
	for key, values := range map[string][]string{corev1.LabelTopologyZone: o.zones, karpv1.LabelCapacityType: o.capacityTypes} {
		if values[0] != "" {
			settled = append(settled, model.In(key, slices.Sorted(slices.Values(values))...))
		}
	}
	for key, value := range o.chosen.Custom {
		settled = append(settled, model.In(key, value))
	}
	requirements := slices.Clone(settled)
	for _, r := range o.chosen.Pool.Requirements {
		if i := slices.IndexFunc(settled, func(s model.Requirement) bool { return s.Key == r.Key }); i >= 0 {
			requirements[i].MinValues = min(max(requirements[i].MinValues, r.MinValues), len(settled[i].Values))
		} else {
			requirements = append(requirements, inclusive(r))
		}
	}
	slices.SortStableFunc(requirements, func(a, b model.Requirement) int { return strings.Compare(a.Key, b.Key) })
	return requirements
}

// inclusive spells Gt and Lt as Gte and Lte, as Karpenter's claims do.
func inclusive(r model.Requirement) model.Requirement {
	bound, ok := r.Bound()
	switch {
	case ok && r.Operator == corev1.NodeSelectorOpGt:
		r.Operator, r.Values = karpv1.NodeSelectorOpGte, []string{strconv.FormatInt(bound+1, 10)}
	case ok && r.Operator == corev1.NodeSelectorOpLt && bound > 0:
		r.Operator, r.Values = karpv1.NodeSelectorOpLte, []string{strconv.FormatInt(bound-1, 10)}
	}
	return r
}
