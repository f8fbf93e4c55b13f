package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func writeHeader(out io.Writer) {
	writeCells(out, "Workload", "Pods",
		"Tenon: time", "Memory", "Nodes", "$/h", "Left out",
		"Karpenter: time", "Memory", "Nodes", "$/h", "Left out", "Speed ratio")
	fmt.Fprintln(out, "|---|"+strings.Repeat("--:|", 12))
}

func writeRow(out io.Writer, r row) {
	name := []string{"`" + r.name + "`", grouped("%d", r.tenon.Pods)}
	writeCells(out, slices.Concat(name, cells(r.tenon), cells(r.karpenter), []string{r.speedRatio()})...)
}

func writeFooter(out io.Writer, rows []row, limit time.Duration) {
	var stopped []string
	for _, r := range rows {
		if k := r.karpenter; k != nil && k.Stopped {
			stopped = append(stopped, grouped("%d pods of `%s`", k.Placed, r.name))
		}
	}
	if len(stopped) > 0 {
		fmt.Fprintf(out, "\n≥ Karpenter was stopped after %s, having placed %s. Its nodes and cost are for those pods only.\n",
			limit, strings.Join(stopped, ", "))
	}
}

func writeCells(out io.Writer, cells ...string) {
	fmt.Fprintln(out, "|", strings.Join(cells, " | "), "|")
}

func cells(r *result) []string {
	if r == nil {
		return slices.Repeat([]string{"-"}, 5)
	}
	return []string{
		r.time(), grouped("%d MiB", r.PeakBytes>>20), grouped("%d", r.Nodes), grouped("%.3f", r.HourlyCost), grouped("%d", r.Pods-r.Placed),
	}
}

func (r row) speedRatio() string {
	if r.karpenter == nil {
		return "-"
	}
	return r.karpenter.bound() + figure(r.karpenter.Elapsed.Seconds()/r.tenon.Elapsed.Seconds()) + "×"
}

func (r *result) time() string {
	if r.Elapsed < time.Second {
		return r.bound() + figure(r.Elapsed.Seconds()*1000) + " ms"
	}
	return r.bound() + figure(r.Elapsed.Seconds()) + " s"
}

func (r *result) bound() string {
	if r.Stopped {
		return "≥ "
	}
	return ""
}

// figure keeps a decimal only where it is more than noise.
func figure(value float64) string {
	if value < 10 {
		return grouped("%.1f", value)
	}
	return grouped("%.0f", value)
}

// grouped is Sprintf with commas between thousands.
func grouped(format string, args ...any) string {
	return message.NewPrinter(language.English).Sprintf(format, args...)
}
