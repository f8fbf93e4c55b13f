package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/phrase"
)

// Window is the part of a frame that is shown. The zero value shows all of it.
type Window struct {
	Width, Height int
	// Offset is how many nodes are scrolled out at the top.
	Offset int
	// Order indexes the orders that the key s steps through.
	Order int
}

type order struct {
	name    string
	compare func(a, b Node) int
}

func orders() []order {
	return []order{
		{"price", func(a, b Node) int { return cmp.Compare(b.HourlyPrice, a.HourlyPrice) }},
		{"fill", func(a, b Node) int { return max(a.CPUPercent, a.MemoryPercent) - max(b.CPUPercent, b.MemoryPercent) }},
		{"name", func(a, b Node) int { return cmp.Compare(a.Name, b.Name) }},
	}
}

// Lines draws a frame. It pulls Offset back within the list.
func (w *Window) Lines(f *Frame) []string {
	by := orders()[w.Order%len(orders())]
	nodes, pending := nodeLines(slices.SortedStableFunc(slices.Values(f.Nodes), by.compare)), pendingLines(f.Pending)
	lines := []string{fmt.Sprintf("%s, $%.4f an hour, %s a month; %s", phrase.Count(len(f.Nodes), "node"), f.HourlyCost,
		phrase.Dollars(model.PriceOf(f.HourlyCost).Monthly()), phrase.Count(len(f.Pending), "pending pod")), ""}
	if w.Height == 0 {
		return slices.Concat(lines, nodes, pending)
	}
	pending = pending[:min(len(pending), w.Height/3)]
	room := max(w.Height-len(lines)-len(pending)-2, 0) // The header and the footer take the other two.
	w.Offset = max(0, min(w.Offset, len(f.Nodes)-room))
	shown := nodes[1+w.Offset : 1+min(len(f.Nodes), w.Offset+room)]
	footer := fmt.Sprintf("%d-%d of %d by %s. j, k, space, b: scroll   s: sort   q: quit", min(w.Offset+1, len(f.Nodes)), w.Offset+len(shown), len(f.Nodes), by.name)
	lines = slices.Concat(lines, nodes[:1], shown, pending, make([]string, room-len(shown)), []string{footer})
	for i, line := range lines {
		lines[i] = clip(line, w.Width)
	}
	return lines[:min(len(lines), w.Height)]
}

// clip cuts a line between words, since half a figure would mislead.
func clip(line string, width int) string {
	runes := []rune(line)
	if len(runes) <= width {
		return line
	}
	line = string(runes[:width])
	if end := strings.LastIndexByte(line, ' '); end > 0 && runes[width] != ' ' {
		return line[:end]
	}
	return line
}

func nodeLines(nodes []Node) []string {
	rows := [][]string{{"NODE", "PHASE", "CPU", "MEMORY", "PODS", "$/HOUR", "TYPE", "CAPACITY", "POOL", "ZONE"}}
	for _, n := range nodes {
		rows = append(rows, []string{
			n.Name, n.Phase, gauge(n.CPUPercent), gauge(n.MemoryPercent), fmt.Sprint(n.Pods), fmt.Sprintf("%.4f", n.HourlyPrice), n.InstanceType, n.CapacityType, n.NodePool, n.Zone,
		})
	}
	return align(rows)
}

// pendingLines has one row for the pods that wait for the same thing.
func pendingLines(pending []Pending) []string {
	if len(pending) == 0 {
		return nil
	}
	rows, pods := [][]string{{"PENDING", "WAITING FOR"}}, map[string]int{}
	for _, p := range pending {
		pods[p.WaitingFor]++
		if pods[p.WaitingFor] == 1 {
			rows = append(rows, []string{p.Pod, p.WaitingFor})
		}
	}
	for _, row := range rows[1:] {
		if more := pods[row[1]] - 1; more > 0 {
			row[0] += fmt.Sprintf(" +%d", more)
		}
	}
	return append([]string{""}, align(rows)...)
}

func gauge(percent int) string {
	const cells = 10
	full := (percent*cells + 50) / 100
	return fmt.Sprintf("%s%s %3d%%", strings.Repeat("█", full), strings.Repeat("░", cells-full), percent)
}

func align(rows [][]string) []string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = phrase.Printable(cmp.Or(row[i], "-"))
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // A Builder takes any write.
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}
