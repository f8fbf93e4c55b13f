package fit

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// Headroom is what each pool may still add before it reaches its limits, by
// pool name. Limits count capacity, not requests. It also counts the nodes taken from each capacity reservation.
type Headroom map[string]model.Resources

// HeadroomOf subtracts the nodes that are not draining from their pools' limits.
func HeadroomOf(pools []*model.Pool, nodes []*model.Node) Headroom {
	h := Headroom{}
	for _, pool := range pools {
		if len(pool.Limits) > 0 {
			h[pool.Name] = maps.Clone(pool.Limits)
		}
	}
	for _, node := range nodes {
		if !node.Draining {
			h.Charge(node.Pool, node.Capacity, 1)
		}
		if node.Reservation != "" {
			h.take(node.Reservation, 1)
		}
	}
	return h
}

// Clone returns an independent copy.
func (h Headroom) Clone() Headroom {
	out := make(Headroom, len(h))
	for pool, left := range h {
		out[pool] = maps.Clone(left)
	}
	return out
}

// Charged returns what one node of this capacity takes from the limit on a resource.
func Charged(capacity model.Resources, name corev1.ResourceName) int64 {
	if name == model.ResourceNodes {
		return 1
	}
	return capacity[name]
}

// Charge takes nodes of a capacity from a pool's headroom; a negative count gives them back.
func (h Headroom) Charge(pool string, capacity model.Resources, nodes int) {
	for name := range h[pool] {
		h[pool][name] -= Charged(capacity, name) * int64(nodes)
	}
}

// Exceeded returns the first limit that one more node of this capacity would pass.
func (h Headroom) Exceeded(pool string, capacity model.Resources) (corev1.ResourceName, bool) {
	var first corev1.ResourceName
	for name, left := range h[pool] {
		if amount := Charged(capacity, name); amount > 0 && amount > left && (first == "" || name < first) {
			first = name
		}
	}
	return first, first != ""
}

// takenKey holds the places taken in each reservation. It is no pool's name.
const takenKey = "/reservations"

func (h Headroom) take(reservation string, nodes int) {
	if h[takenKey] == nil {
		h[takenKey] = model.Resources{}
	}
	h[takenKey][corev1.ResourceName(reservation)] += int64(nodes)
}

func (h Headroom) usedUp(offer *Offer) bool {
	r := offer.Offering.Reservation
	return r != nil && h[takenKey][corev1.ResourceName(r.ID)] >= r.Capacity
}

// Allows reports whether the offer's pool may launch it.
func (h Headroom) Allows(offer *Offer) bool {
	if len(offer.Pool.Limits) == 0 {
		return !h.usedUp(offer)
	}
	_, exceeded := h.Exceeded(offer.Pool.Name, offer.Type.Capacity)
	return !exceeded && !h.usedUp(offer)
}

// Buy charges count nodes of an offer; a negative count gives them back.
func (h Headroom) Buy(offer *Offer, count int) {
	if len(offer.Pool.Limits) > 0 {
		h.Charge(offer.Pool.Name, offer.Type.Capacity, count)
	}
	if r := offer.Offering.Reservation; r != nil {
		h.take(r.ID, count)
	}
}

// Within returns the offers that the headroom allows.
func (m *Market) Within(h Headroom) Set {
	offers := m.none()
	for i := range m.Offers {
		if h.Allows(&m.Offers[i]) {
			offers.add(i)
		}
	}
	return offers
}
