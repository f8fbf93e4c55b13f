package fit

import (
	"maps"
	"slices"

	"tenon.sh/tenon/internal/model"
)

// labelIndex divides the offers by their value for one label.
type labelIndex struct {
	values []string
	// sets[i] has the offers with values[i].
	sets   []Set
	absent Set
}

func (m *Market) index(key string) *labelIndex {
	if index, ok := m.byLabel[key]; ok {
		return index
	}
	index := &labelIndex{absent: m.none()}
	byValue := map[string]Set{}
	for i := range m.Offers {
		value, ok := m.Offers[i].Label(key)
		if !ok {
			index.absent.add(i)
			continue
		}
		if byValue[value] == nil {
			byValue[value] = m.none()
		}
		byValue[value].add(i)
	}
	index.values = slices.Sorted(maps.Keys(byValue))
	for _, value := range index.values {
		index.sets = append(index.sets, byValue[value])
	}
	m.byLabel[key] = index
	return index
}

// meeting returns the offers that meet every requirement.
func (m *Market) meeting(requirements ...model.Requirement) Set {
	offers := m.all
	for _, r := range requirements {
		index, admitted := m.index(r.Key), m.none()
		for i, value := range index.values {
			if r.Admits(value, true) {
				admitted.include(index.sets[i])
			}
		}
		if r.Admits("", false) {
			admitted.include(index.absent)
		}
		offers = offers.And(admitted)
	}
	return offers
}

// matching returns the offers that meet one of the terms.
func (m *Market) matching(terms model.NodeTerms) Set {
	if len(terms) == 0 {
		return m.all
	}
	offers := m.none()
	for _, term := range terms {
		offers.include(m.meeting(term...))
	}
	return offers
}
