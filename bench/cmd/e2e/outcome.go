package main

import (
	"math"
	"time"

	"tenon.sh/tenon/internal/model"
)

const (
	sampleInterval = 15 * time.Second
	forever        = time.Duration(math.MaxInt64)
)

// outcome is what a contender made of a scenario.
type outcome struct {
	// cost and nodes are those at the end of each phase.
	cost                       [phases]model.Price
	nodes, evictions, launches [phases]int
	// series has the hourly cost after each sampleInterval.
	series  []model.Price
	dollars float64
	// allRan is zero if the first phase ended before all pods ran.
	allRan              time.Duration
	notRunning, drifted int
	// restWrites are those to the API server in the last minute of the first phase.
	restWrites string
}

// instance is paid for from its claim's launch until the claim is gone. Times count from the start of the run.
type instance struct {
	claim       string
	phase       int
	from, until time.Duration
	price       model.Price
	priced      bool
	// revised means that it comes from the template as the drift left it.
	revised bool
}

func (i instance) runsAt(t time.Duration) bool { return i.from <= t && t < i.until }

type fleet []instance

func (f fleet) at(t time.Duration) (cost model.Price, nodes int) {
	for _, i := range f {
		if i.runsAt(t) {
			cost += i.price
			nodes++
		}
	}
	return cost, nodes
}

func (o *outcome) addCosts(f fleet, lengths [phases]time.Duration) {
	var end time.Duration
	for phase, length := range lengths {
		end += length
		o.cost[phase], o.nodes[phase] = f.at(end)
	}
	for t := sampleInterval; t <= end; t += sampleInterval {
		cost, _ := f.at(t)
		o.series = append(o.series, cost)
	}
	for _, i := range f {
		o.launches[i.phase]++
		o.dollars += i.price.Dollars() * (min(i.until, end) - min(i.from, end)).Hours()
		if i.runsAt(end) && !i.revised {
			o.drifted++
		}
	}
}
