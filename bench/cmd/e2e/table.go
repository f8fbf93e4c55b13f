package main

import (
	"fmt"
	"io"
	"strings"

	"tenon.sh/tenon/internal/model"
)

func writeHeader(out io.Writer, s *scenario) {
	before, after := s.demand[scaleUp], s.demand[scaleDown]
	fmt.Fprintf(out, "## %s\n\n", s.name)
	fmt.Fprintf(out, "%d pods, then %d, on %d instance types. Figures in threes are for the scale-up (%s), the scale-down (%s) and the drift (%s).\n",
		before.pods, after.pods, len(s.market.types), s.lengths[scaleUp], s.lengths[scaleDown], s.lengths[drift])
	fmt.Fprintf(out, "A fresh plan costs $%s an hour, and $%s after the scale-down.\n\n", hourly(before.freshCost), hourly(after.freshCost))
	columns := []string{
		"Contender", "$/h at the end", "x fresh plan", "$ summed", "Evictions", "Launches", "Nodes at the end",
		"All pods ran", "Pods not Running", "Drifted nodes left", "CPU", "Peak memory", "Writes at rest",
	}
	writeCells(out, columns...)
	fmt.Fprintln(out, strings.Repeat("|---", len(columns))+"|")
}

func writeRow(out io.Writer, s *scenario, r *result) {
	allRan, peak := "not in the scale-up", "unknown"
	if r.allRan > 0 {
		allRan = fmt.Sprintf("%.1f s", r.allRan.Seconds())
	}
	if r.peakBytes > 0 {
		peak = fmt.Sprintf("%d MiB", r.peakBytes>>20)
	}
	writeCells(out, r.title,
		eachPhase(func(p int) string { return hourly(r.cost[p]) }),
		eachPhase(func(p int) string { return fmt.Sprintf("%.3f", r.cost[p].Dollars()/s.demand[p].freshCost.Dollars()) }),
		fmt.Sprintf("%.4f", r.dollars), counts(r.evictions), counts(r.launches), counts(r.nodes),
		allRan, fmt.Sprint(r.notRunning), fmt.Sprint(r.drifted), fmt.Sprintf("%.1f s", r.cpu.Seconds()), peak, r.restWrites)
}

func writeSeries(out io.Writer, results []*result) {
	fmt.Fprintf(out, "\nDollars an hour, every %s:\n\n```\n", sampleInterval)
	for _, r := range results {
		fmt.Fprintf(out, "%-20s", r.title)
		for _, cost := range r.series {
			fmt.Fprintf(out, " %5.4g", cost.Dollars())
		}
		fmt.Fprintln(out)
	}
	fmt.Fprint(out, "```\n\n")
}

func writeCells(out io.Writer, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

func hourly(cost model.Price) string { return fmt.Sprintf("%.2f", cost.Dollars()) }

func counts(n [phases]int) string { return eachPhase(func(p int) string { return fmt.Sprint(n[p]) }) }

func eachPhase(figure func(phase int) string) string {
	return figure(scaleUp) + " / " + figure(scaleDown) + " / " + figure(drift)
}
