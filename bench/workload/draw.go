package workload

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// pick draws one of the values. Repeating a value makes it likelier.
func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func logNormal(random *rand.Rand, median, sigma float64) float64 {
	return median * math.Exp(sigma*random.NormFloat64())
}

// distinct draws until it has count different sizes.
func distinct(count int, draw func() size) []size {
	var sizes []size
	for seen := map[size]bool{}; len(sizes) < count; {
		if s := draw(); !seen[s] {
			seen[s] = true
			sizes = append(sizes, s)
		}
	}
	return sizes
}

// apportion makes an app of each size, gives it one pod, and shares out the rest by weight.
func apportion(prefix string, sizes []size, pods int, weigh func(size) float64) []app {
	// Rounding running totals, not shares, makes the replicas add up exactly.
	upTo := make([]float64, len(sizes)+1)
	for i, s := range sizes {
		upTo[i+1] = upTo[i] + weigh(s)
	}
	before := func(i int) int { return int(math.Round(upTo[i] / upTo[len(sizes)] * float64(pods-len(sizes)))) }
	apps := make([]app, len(sizes))
	for i, s := range sizes {
		apps[i] = app{name: fmt.Sprintf("%s-%04d", prefix, i), replicas: 1 + before(i+1) - before(i), size: s}
	}
	return apps
}
