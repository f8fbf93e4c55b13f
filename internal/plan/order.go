package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// orderWriter turns planned nodes into orders for the cloud.
type orderWriter struct {
	fleet *pack.Fleet
	menus *menus
	// slack is the headroom that larger fall-backs may use, shared among the unwritten nodes of a pool.
	slack     fit.Headroom
	unwritten map[*model.Pool]int
	// markup, if set, is how much dearer than planned a fall-back may be. The capacity type is then the planned one.
	markup *model.Price
	// last is kept because alike nodes come in runs, and can share one order.
	last struct {
		node    *pack.Node
		written NewNode
	}
}

func newOrderWriter(fleet *pack.Fleet) *orderWriter {
	w := &orderWriter{fleet: fleet, menus: newMenus(fleet.Market), slack: fleet.Headroom.Clone(), unwritten: map[*model.Pool]int{}}
	for _, node := range fleet.Nodes {
		w.unwritten[fleet.OfferOf(node).Pool]++
	}
	return w
}

func (w *orderWriter) write(node *pack.Node) NewNode {
	chosen := w.fleet.OfferOf(node)
	if last := w.last.node; last != nil && len(chosen.Pool.Limits) == 0 &&
		last.Offer == node.Offer && &last.Allowed[0] == &node.Allowed[0] && slices.Equal(last.Used, node.Used) {
		return w.last.written
	}
	allowance, varieties := w.allowance(chosen), fit.VarietiesOf(chosen.Pool)
	o := w.menus.widest(node, chosen, w.markup == nil)
	offers := w.fallBacks(node, o, allowance)
	// A type that does not suit in some other zone drops out, and minValues may need it.
	if !slices.ContainsFunc(offers, func(offer *fit.Offer) bool { return offer.Type == chosen.Type }) ||
		slices.ContainsFunc(varieties, func(v fit.Variety) bool { return span(offers, v.Key) < v.Least }) {
		o = narrowest(chosen)
		offers = w.fallBacks(node, o, allowance)
	}

	written := NewNode{Pool: chosen.Pool, Type: chosen.Type, Offering: chosen.Offering, Ceiling: model.Resources{}}
	daemons, types := maps.Clone(chosen.Daemons), make([]string, len(offers))
	for i, offer := range offers {
		types[i] = offer.Type.Name
		for name := range allowance {
			written.Ceiling[name] = max(written.Ceiling[name], fit.Charged(offer.Type.Capacity, name))
		}
		if w.menus.daemonsDiffer {
			for name, amount := range daemons {
				daemons[name] = min(amount, offer.Daemons[name])
			}
		}
		// Under minValues and a limit, the node is charged as a larger type than the cloud will pick.
		if len(varieties) > 0 && offer.Offering.Price < written.Offering.Price {
			written.Type, written.Offering = offer.Type, offer.Offering
		}
	}
	w.slack.Buy(chosen, -1)
	w.slack.Charge(chosen.Pool.Name, written.Ceiling, 1)
	w.unwritten[chosen.Pool]--

	requests := w.fleet.Market.Dimensions.Resources(node.Used)
	requests.Add(daemons)
	written.Order = model.Order{Requirements: o.requirements(types), Labels: chosen.Custom, Requests: requests}
	for i := range written.Order.Requirements {
		if r := &written.Order.Requirements[i]; r.MinValues > 0 {
			spanned := max(span(offers, r.Key), 1)
			written.MinValuesRelaxed = written.MinValuesRelaxed || spanned < r.MinValues && chosen.Offering.Reservation == nil
			r.MinValues = min(r.MinValues, spanned)
			if r.Operator == corev1.NodeSelectorOpIn {
				r.MinValues = min(r.MinValues, len(r.Values)) // as the CRD demands
			}
		}
	}
	w.last.node, w.last.written = node, written
	return written
}

// fallBacks has one offer of each type that holds the node's pods, in the order of their names.
func (w *orderWriter) fallBacks(node *pack.Node, o outline, allowance model.Resources) []*fit.Offer {
	menu := w.menus.of(o, node.Allowed)
	offers := make([]*fit.Offer, 0, len(menu))
	for _, entry := range menu {
		if entry.room.Covers(node.Used) && (w.markup == nil || entry.dearest <= o.chosen.Price+*w.markup) &&
			(len(allowance) == 0 || !exceeds(entry.offer.Type.Capacity, allowance)) {
			offers = append(offers, entry.offer)
		}
	}
	return offers
}

func span(offers []*fit.Offer, key string) int {
	values := sets.New[string]()
	for _, offer := range offers {
		values.Insert(offer.ValuesOf(key)...)
	}
	return len(values)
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
	settled := model.Requirements{model.In(corev1.LabelInstanceTypeStable, types...), model.In(karpv1.LabelNodePool, o.chosen.Pool.Name)}
	if o.zones[0] != "" {
		settled = append(settled, model.In(corev1.LabelTopologyZone, o.zones...))
	}
	if o.capacityTypes[0] != "" {
		settled = append(settled, model.In(karpv1.LabelCapacityType, o.capacityTypes...))
	}
	if reservation := o.chosen.Offering.Reservation; reservation != nil {
		settled = append(settled, model.In(model.LabelReservation, reservation.ID))
	}
	if special := o.chosen.Offering.Special; special != nil {
		settled = append(settled, *special...)
	}
	for key, value := range o.chosen.Custom {
		settled = append(settled, model.In(key, value))
	}
	requirements := slices.Clone(settled)
	for _, r := range o.chosen.Pool.Requirements {
		if i := slices.IndexFunc(settled, func(s model.Requirement) bool { return s.Key == r.Key }); i >= 0 {
			requirements[i].MinValues = max(requirements[i].MinValues, r.MinValues)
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
