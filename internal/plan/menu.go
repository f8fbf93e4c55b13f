package plan

import (
	"maps"
	"slices"
	"strings"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// outline is the zones and capacity types of an order, sorted.
//
// An order is a product (types × zones × capacity types) from which the cloud
// may pick any member, so every member must suit the node's pods.
type outline struct {
	chosen               *fit.Offer
	zones, capacityTypes []string
}

func narrowest(chosen *fit.Offer) outline {
	return outline{chosen, []string{chosen.Offering.Zone}, []string{chosen.Offering.CapacityType}}
}

func (o outline) has(offer *fit.Offer) bool {
	own, other := o.chosen.Offering.Reservation, offer.Offering.Reservation
	return offer.Offering.Special == o.chosen.Offering.Special &&
		slices.Contains(o.zones, offer.Offering.Zone) && slices.Contains(o.capacityTypes, offer.Offering.CapacityType) &&
		(own == nil || other == nil || own.ID == other.ID) && (len(offer.Custom)+len(o.chosen.Custom) == 0 || maps.Equal(offer.Custom, o.chosen.Custom))
}

// menus works out, once for all the nodes that are alike, which types an order could list.
type menus struct {
	market *fit.Market
	// shelves has each pool's offers by type, in the order of the types' names.
	shelves       map[*model.Pool][][]int
	known         map[menuKey][]menuEntry
	daemonsDiffer bool
}

type menuKey struct {
	pool    *model.Pool
	allowed *uint64
	special *model.Requirements
	outline string
}

// menuEntry is a type's best offer within an outline, and the least room that any of them has.
type menuEntry struct {
	offer   *fit.Offer
	room    fit.Vector
	dearest model.Price
}

func newMenus(market *fit.Market) *menus {
	return &menus{market: market, shelves: map[*model.Pool][][]int{}, known: map[menuKey][]menuEntry{}, daemonsDiffer: market.DaemonsDiffer()}
}

func (m *menus) shelvesOf(pool *model.Pool) [][]int {
	if m.shelves[pool] == nil {
		byType := map[*model.InstanceType][]int{}
		for i := range m.market.OffersOf(pool).All() {
			byType[m.market.Offers[i].Type] = append(byType[m.market.Offers[i].Type], i)
		}
		m.shelves[pool] = slices.SortedFunc(maps.Values(byType), func(a, b []int) int { return strings.Compare(m.nameOf(a), m.nameOf(b)) })
	}
	return m.shelves[pool]
}

func (m *menus) nameOf(shelf []int) string { return m.market.Offers[shelf[0]].Type.Name }

// widest allows every zone, and then every capacity type, in which the planned
// type suits the node. Reserved capacity is counted, so it is used only as planned.
func (m *menus) widest(node *pack.Node, chosen *fit.Offer, anyCapacityType bool) outline {
	o, shelves := narrowest(chosen), m.shelvesOf(chosen.Pool)
	if chosen.Offering.Reservation != nil {
		return o
	}
	position, _ := slices.BinarySearchFunc(shelves, chosen.Type.Name, func(shelf []int, name string) int { return strings.Compare(m.nameOf(shelf), name) })
	own := shelves[position]
	widen := func(values *[]string, value string) {
		if !slices.Contains(*values, value) {
			*values = append(*values, value)
			if entry, ok := m.entryFor(own, o, node.Allowed); !ok || !entry.room.Covers(node.Used) {
				*values = (*values)[:len(*values)-1]
			}
		}
	}
	for _, i := range own {
		widen(&o.zones, m.market.Offers[i].Offering.Zone)
	}
	for _, i := range own {
		if offering := m.market.Offers[i].Offering; anyCapacityType && offering.Reservation == nil {
			widen(&o.capacityTypes, offering.CapacityType)
		}
	}
	slices.Sort(o.zones)
	slices.Sort(o.capacityTypes)
	return o
}

func (m *menus) of(o outline, allowed fit.Set) []menuEntry {
	words := slices.Concat(o.zones, o.capacityTypes)
	for _, key := range slices.Sorted(maps.Keys(o.chosen.Custom)) {
		words = append(words, key, o.chosen.Custom[key])
	}
	if reservation := o.chosen.Offering.Reservation; reservation != nil {
		words = append(words, reservation.ID)
	}
	key := menuKey{o.chosen.Pool, &allowed[0], o.chosen.Offering.Special, strings.Join(words, " ")}
	menu, ok := m.known[key]
	if !ok {
		for _, shelf := range m.shelvesOf(o.chosen.Pool) {
			if entry, ok := m.entryFor(shelf, o, allowed); ok {
				menu = append(menu, entry)
			}
		}
		m.known[key] = menu
	}
	return menu
}

// entryFor reports false unless a type is available, and all that the cloud could pick of it within the outline is allowed.
func (m *menus) entryFor(shelf []int, o outline, allowed fit.Set) (entry menuEntry, ok bool) {
	for _, i := range shelf {
		offer := &m.market.Offers[i]
		switch {
		case !o.has(offer):
			continue
		case !allowed.Has(i):
			return entry, false
		case entry.room == nil:
			entry.room = offer.Room
		case !slices.Equal(entry.room, offer.Room):
			entry.room = slices.Clone(entry.room)
			for d := range entry.room {
				entry.room[d] = min(entry.room[d], offer.Room[d])
			}
		}
		entry.dearest = max(entry.dearest, offer.Price)
		if entry.offer == nil && !offer.Offering.Unavailable {
			entry.offer = offer
		}
	}
	return entry, entry.offer != nil
}
