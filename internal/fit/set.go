package fit

import (
	"iter"
	"math/bits"
	"slices"
)

// Set is a set of offers, by their index in the market.
type Set []uint64

func newSet(size int) Set { return make(Set, (size+63)/64) }

func (s Set) add(i int) { s[i/64] |= 1 << (i % 64) }

// Has reports whether offer i is in the set.
func (s Set) Has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// Empty reports whether the set has no offer.
func (s Set) Empty() bool {
	return !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}

// And returns the offers in both sets.
func (s Set) And(other Set) Set {
	out := make(Set, len(s))
	for i := range s {
		out[i] = s[i] & other[i]
	}
	return out
}

func (s Set) andNot(other Set) Set {
	out := make(Set, len(s))
	for i := range s {
		out[i] = s[i] &^ other[i]
	}
	return out
}

func (s Set) include(other Set) {
	for i := range s {
		s[i] |= other[i]
	}
}

// All yields the offers in market order, which is best first.
func (s Set) All() iter.Seq[int] { return s.from(0) }

func (s Set) from(start int) iter.Seq[int] {
	return func(yield func(int) bool) {
		skipped := uint64(1)<<(start%64) - 1
		for i := start / 64; i < len(s); i++ {
			for word := s[i] &^ skipped; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
			skipped = 0
		}
	}
}

func (s Set) first() int {
	for i := range s.All() {
		return i
	}
	return -1
}

// split divides each part by a list of disjoint sets, and drops empty pieces.
func split(parts []Set, by ...Set) []Set {
	var pieces []Set
	for _, rest := range parts {
		for _, set := range by {
			if inside := rest.And(set); !inside.Empty() {
				pieces = append(pieces, inside)
				rest = rest.andNot(set)
			}
		}
		if !rest.Empty() {
			pieces = append(pieces, rest)
		}
	}
	return pieces
}
