package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// spotTypes is how many types a spot claim should leave the cloud to choose from.
const spotTypes = 15

// Variety is a number of values of a label that a claim's instance types must span.
type Variety struct {
	Key   string
	Least int
	// A strict variety shuts out a pod that cannot have it. Any other is lowered to what each pod could have alone.
	strict bool
	// withinOffer counts only types that take no more of the pool's limits than the
	// offer that is charged for the node, so that the claim can list them all.
	withinOffer bool
}

// aisle is the offers that differ only in their type, and so can stand in for each other in a claim.
type aisle struct {
	varieties []Variety
	// offers are the available ones, with the most room in the first dimension first.
	offers []int
	// values has, by variety and position, the values that an offer's type has in any zone.
	values [][][]string
	// alone remembers spanAlone.
	alone map[loneKey]int
}

func newAisle(varieties []Variety, spot bool) *aisle {
	if spot {
		varieties = append(slices.Clip(varieties), Variety{Key: corev1.LabelInstanceTypeStable, Least: spotTypes})
	}
	return &aisle{varieties: varieties, alone: map[loneKey]int{}}
}

type loneKey struct {
	cell    *Cell
	class   *Class
	variety int
}

// VarietiesOf lists a pool's minValues, the largest for each key.
func VarietiesOf(pool *model.Pool) []Variety {
	var varieties []Variety
	for _, r := range pool.Requirements {
		if i := slices.IndexFunc(varieties, func(v Variety) bool { return v.Key == r.Key }); i >= 0 {
			varieties[i].Least = max(varieties[i].Least, r.MinValues)
		} else if r.MinValues > 1 {
			varieties = append(varieties, Variety{Key: r.Key, Least: r.MinValues})
		}
	}
	return varieties
}

// layAisles puts each offer whose claim must span a variety into its aisle.
func (m *Market) layAisles(bestEffort bool) {
	type aisleKey struct{ zone, capacityType, custom string }
	for _, pool := range m.Pools {
		own := VarietiesOf(pool)
		for i := range own {
			own[i].strict, own[i].withinOffer = !bestEffort, len(pool.Limits) > 0
		}
		limits := slices.Sorted(maps.Keys(pool.Limits))
		aisles := map[aisleKey]*aisle{}
		for i := range m.byPool[pool].All() {
			offer := &m.Offers[i]
			key := aisleKey{zone: offer.Offering.Zone, capacityType: offer.Offering.CapacityType}
			spot := key.capacityType == karpv1.CapacityTypeSpot
			// A reservation is of one type, and is certain to be had.
			if len(own) == 0 && !spot || offer.Offering.Reservation != nil {
				continue
			}
			for _, name := range limits {
				offer.takes = append(offer.takes, Charged(offer.Type.Capacity, name))
			}
			if len(offer.Custom) > 0 {
				key.custom = fmt.Sprint(offer.Custom)
			}
			offer.aisle = aisles[key]
			if offer.aisle == nil {
				offer.aisle = newAisle(own, spot)
				aisles[key] = offer.aisle
			}
			if !offer.Offering.Unavailable {
				offer.aisle.offers = append(offer.aisle.offers, i)
			}
		}
		for _, a := range aisles {
			m.stock(a)
		}
	}
}

func (m *Market) stock(a *aisle) {
	slices.SortStableFunc(a.offers, func(x, y int) int { return cmp.Compare(m.Offers[y].Room[0], m.Offers[x].Room[0]) })
	for _, v := range a.varieties {
		values := make([][]string, len(a.offers))
		for position, i := range a.offers {
			values[position] = m.Offers[i].ValuesOf(v.Key)
		}
		a.values = append(a.values, values)
	}
}

// ValuesOf lists the values of a label that the offer's type can have in its pool, in any zone and capacity type.
func (o *Offer) ValuesOf(key string) []string {
	if value, ok := o.Type.Labels[key]; ok {
		return []string{value}
	}
	var values []string
	for i := range o.Type.Offerings {
		if value, ok := o.Type.Offerings[i].Labels[key]; ok && o.Pool.Requirements.Admit(key, value, true) && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// Choosy reports whether Varied can refuse the offer.
func (o *Offer) Choosy() bool { return o.aisle != nil }

// Varied reports whether a node of the offer with these pods, which use so much,
// leaves its claim the variety of types that minValues and spot capacity call for.
func (m *Market) Varied(offer int, loads []Load, used Vector) bool {
	return m.Offers[offer].aisle == nil || m.lacking(offer, loads, used) == nil
}

// lacking returns the first variety that such a node would not leave its claim, or nil.
func (m *Market) lacking(offer int, loads []Load, used Vector) *Variety {
	o := &m.Offers[offer]
	if o.aisle == nil {
		return nil
	}
	offers := loads[0].Cell.Offers
	for _, load := range loads[1:] {
		offers = m.Both(offers, load.Cell.Offers)
	}
	for v := range o.aisle.varieties {
		variety := &o.aisle.varieties[v]
		spanned := m.span(o, v, offers, used, variety.withinOffer)
		if spanned >= variety.Least {
			continue
		}
		if variety.strict || !slices.ContainsFunc(loads, func(load Load) bool { return m.spanAlone(o, v, load) <= spanned }) {
			return variety
		}
	}
	return nil
}

// spanAlone is what one pod could have on a node of its own.
func (m *Market) spanAlone(o *Offer, v int, load Load) int {
	if o.aisle.varieties[v].withinOffer {
		return m.span(o, v, load.Cell.Offers, load.Class.Demand, true)
	}
	key := loneKey{load.Cell, load.Class, v}
	spanned, ok := o.aisle.alone[key]
	if !ok {
		spanned = m.span(o, v, load.Cell.Offers, load.Class.Demand, false)
		o.aisle.alone[key] = spanned
	}
	return spanned
}

// span counts the values among the types that hold a load, and stops once they are enough.
func (m *Market) span(o *Offer, v int, offers Set, used Vector, withinOffer bool) int {
	var buffer [spotTypes]string
	seen := buffer[:0]
	for position, i := range o.aisle.offers {
		other := &m.Offers[i]
		if len(seen) >= o.aisle.varieties[v].Least || used[0] > max(other.Room[0], 0) {
			break
		}
		if !offers.Has(i) || !other.Room.Covers(used) || withinOffer && !o.takes.Covers(other.takes) {
			continue
		}
		for _, value := range o.aisle.values[v][position] {
			if !slices.Contains(seen, value) {
				seen = append(seen, value)
			}
		}
	}
	return len(seen)
}

// Admitted reports whether a node of the offer may have one pod of the class and no other.
func (c *Class) Admitted(offer int, cell *Cell) bool {
	return c.market.Offers[offer].aisle == nil || c.market.Varied(offer, []Load{{c, cell, 1}}, c.Demand)
}
