package pack

import (
	"cmp"
	"encoding/binary"
	"slices"

	"tenon.sh/tenon/internal/fit"
)

// maxScarceCaps bounds the size of the linear program.
const maxScarceCaps = 8

// bucket is items that differ in nothing that packing looks at. Thousands of
// Deployments usually come down to a few dozen.
type bucket struct {
	cell   *fit.Cell
	demand fit.Vector
	sample *fit.Class
	// scarce has bit i set if each pod takes a place under the i-th scarce cap.
	scarce uint
	// hosted buckets are under some rule over hosts.
	hosted bool
	items  []*Item
	left   int
	// value is what one pod is worth among those that are left, in the units of a price, and worth what it was among all.
	value, worth float64
}

func bucketsOf(items []*Item, scarce []*fit.Group) []*bucket {
	type key struct {
		cell   *fit.Cell
		demand string
		scarce uint
		hosted bool
	}
	var buckets []*bucket
	byKey := map[key]*bucket{}
	var demand []byte
	for _, item := range items {
		if item.Left == 0 {
			continue
		}
		demand = demand[:0]
		for _, amount := range item.Class.Demand {
			demand = binary.AppendVarint(demand, amount)
		}
		k := key{cell: item.Cell, demand: string(demand), hosted: item.Class.Hosted()}
		for _, group := range item.Class.Caps() {
			if i := slices.Index(scarce, group); i >= 0 {
				k.scarce |= 1 << i
			}
		}
		b := byKey[k]
		if b == nil {
			b = &bucket{cell: item.Cell, demand: item.Class.Demand, sample: item.Class, scarce: k.scarce, hosted: k.hosted}
			byKey[k] = b
			buckets = append(buckets, b)
		}
		b.items = append(b.items, item)
		b.left += item.Left
	}
	for _, b := range buckets {
		// The items that need the most nodes start first.
		slices.SortStableFunc(b.items, func(x, y *Item) int { return cmp.Compare(y.Left, x.Left) })
	}
	return buckets
}

// load stands for any of the bucket's pods, where only their size and cell matter.
func (b *bucket) load(count int) fit.Load {
	return fit.Load{Class: b.sample, Cell: b.cell, Count: count}
}

func (b *bucket) dropSpent() {
	if b.hosted {
		b.items = slices.DeleteFunc(b.items, func(item *Item) bool { return item.Left == 0 })
	}
	for len(b.items) > 0 && b.items[0].Left == 0 {
		b.items = b.items[1:]
	}
}

// scarcestCaps returns the caps that force the most nodes. A thousand pods that
// must each have their own node change what every other pod is worth.
func scarcestCaps(items []*Item) []*fit.Group {
	pods := map[*fit.Group]int{}
	for _, item := range items {
		for _, group := range item.Class.Caps() {
			pods[group] += item.Left
		}
	}
	var caps []*fit.Group
	for group, count := range pods {
		if count > group.Limit {
			caps = append(caps, group)
		}
	}
	slices.SortFunc(caps, func(a, b *fit.Group) int {
		return cmp.Or(cmp.Compare(pods[b]*a.Limit, pods[a]*b.Limit), cmp.Compare(a.ID, b.ID))
	})
	return caps[:min(len(caps), maxScarceCaps)]
}
