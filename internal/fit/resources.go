package fit

import (
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// Unbounded is the count of pods that a rule admits when it sets no limit.
const Unbounded = math.MaxInt32

// Dimensions are the resources that some pending pod asks for. No other can decide a fit.
type Dimensions []corev1.ResourceName

func dimensionsOf(shapes []*model.Shape) Dimensions {
	asked := map[corev1.ResourceName]bool{corev1.ResourcePods: true} // A market with no pods has a dimension too.
	for _, shape := range shapes {
		for name, amount := range shape.Requests {
			if amount > 0 {
				asked[name] = true
			}
		}
		for driver := range shape.Attachments {
			asked[attachmentsOf(driver)] = true
		}
	}
	return slices.Sorted(maps.Keys(asked))
}

// Vector lays resources out along the dimensions.
func (d Dimensions) Vector(resources model.Resources) Vector {
	v := make(Vector, len(d))
	for i, name := range d {
		v[i] = resources[name]
	}
	return v
}

// addTo adds count times the resources to a vector.
func (d Dimensions) addTo(v Vector, resources model.Resources, count int64) {
	if len(resources) == 0 {
		return
	}
	for i, name := range d {
		v[i] += count * resources[name]
	}
}

// Resources is the inverse of Vector. It leaves out attachments and devices, which no node advertises and whose names have a space.
func (d Dimensions) Resources(v Vector) model.Resources {
	resources := make(model.Resources, len(d))
	for i, name := range d {
		if !strings.Contains(string(name), " ") {
			resources[name] = v[i]
		}
	}
	return resources
}

// Vector holds one amount for each of a market's dimensions.
type Vector []int64

// Add adds count times other in place; count may be negative.
func (v Vector) Add(other Vector, count int) {
	for i, amount := range other {
		v[i] += amount * int64(count)
	}
}

// Plus returns the sum of two vectors.
func (v Vector) Plus(other Vector) Vector {
	sum := slices.Clone(v)
	sum.Add(other, 1)
	return sum
}

// Covers reports whether room v is enough for the demand. As in
// kube-scheduler, a shortage of something that is not asked for does not count.
func (v Vector) Covers(demand Vector) bool {
	for i, amount := range demand {
		if amount > v[i] && amount > 0 {
			return false
		}
	}
	return true
}

// CoversBoth is Covers for the sum of two demands.
func (v Vector) CoversBoth(a, b Vector) bool {
	for i, amount := range a {
		if sum := amount + b[i]; sum > v[i] && sum > 0 {
			return false
		}
	}
	return true
}

// Holds returns how many times the demand fits in room v.
func (v Vector) Holds(demand Vector) int {
	count := int64(Unbounded)
	for i, amount := range demand {
		if amount > 0 {
			count = min(count, v[i]/amount)
		}
	}
	return int(max(count, 0))
}
