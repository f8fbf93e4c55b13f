package model

import (
	"hash/fnv"
	"math"
)

// LabelFilter is a Bloom filter: a set of labels that may seem to hold more than it does.
type LabelFilter [64]uint64

// Add adds a label.
func (f *LabelFilter) Add(key, value string) {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(key + "=" + value))
	bit := hash.Sum32() % uint32(len(f)*64)
	f[bit/64] |= 1 << (bit % 64)
}

// addSelected adds a label of every pod that the selector picks. Where it names none, the filter comes to hold all.
func (f *LabelFilter) addSelected(selector PodSelector) {
	if r, ok := selector.Marker(); ok {
		for _, value := range r.Values {
			f.Add(r.Key, value)
		}
		return
	}
	for i := range f {
		f[i] = math.MaxUint64
	}
}

// Meets is false only if the two have no label in common.
func (f *LabelFilter) Meets(other *LabelFilter) bool {
	for i := range f {
		if f[i]&other[i] != 0 {
			return true
		}
	}
	return false
}
