package model

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// PlannedPods counts, by shape ID, the pods that a node was bought for.
//
// A tight packing is hard to find twice. Without this record a later pass, or
// a restarted controller, would fit the same pods onto the launching nodes
// less well and buy more nodes for the rest.
type PlannedPods map[string]int

// String is the stored form: "id=count" items, sorted and joined by commas.
func (p PlannedPods) String() string {
	items := make([]string, 0, len(p))
	for _, id := range slices.Sorted(maps.Keys(p)) {
		items = append(items, id+"="+strconv.Itoa(p[id]))
	}
	return strings.Join(items, ",")
}

// ParsePlannedPods reads the stored form. The record is only a hint, checked
// against every rule before use, so malformed items are passed over.
func ParsePlannedPods(text string) PlannedPods {
	if text == "" {
		return nil
	}
	planned := PlannedPods{}
	for item := range strings.SplitSeq(text, ",") {
		id, number, _ := strings.Cut(item, "=")
		if count, err := strconv.Atoi(number); err == nil && count > 0 {
			planned[id] = count
		}
	}
	return planned
}
