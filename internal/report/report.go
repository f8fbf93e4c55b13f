// Package report draws an outlook as one HTML page that loads nothing.
package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/phrase"
)

//go:embed report.html
var source string

type page struct {
	At            string
	Before, After fleet
	// Change is the monthly cost after, less that before.
	Change                    float64
	Added, Removed, Evictions int
	Obstacles                 []obstacle
	Drifts, Refusals          []row
	Notes                     []string
}

type fleet struct {
	Title string
	Cost  model.Price
	Tiles []tile
}

// tile is the picture of one node.
type tile struct {
	Name, Pool, Type string
	// Fate is "new", "removed" or "".
	Fate        string
	Price       model.Price
	Pods        int
	CPU, Memory bar
}

// bar is in percent of allocatable.
type bar struct{ Daemons, Workloads int }

func (b bar) Used() int { return b.Daemons + b.Workloads }

type obstacle struct {
	Title string
	Cost  model.Price
	Rows  []row
}

type row struct {
	Name, Why string
	Price     model.Price
}

// Write writes the page.
func Write(w io.Writer, o *offline.Outlook, at time.Time, notes []string) error {
	layout, err := template.New("report").Funcs(template.FuncMap{
		"count":   phrase.Count,
		"hourly":  func(p model.Price) string { return fmt.Sprintf("$%.3f", p.Dollars()) },
		"monthly": func(p model.Price) string { return phrase.Dollars(p.Monthly()) },
		"dollars": func(amount float64) string { return phrase.Dollars(math.Abs(amount)) },
	}).Parse(source)
	if err != nil {
		return err
	}
	p := page{
		At: at.UTC().Format("2006-01-02 15:04 UTC"), Change: (o.CostAfter - o.CostBefore).Monthly(),
		Added: len(o.NewNodes), Removed: len(o.Removed), Evictions: o.Evictions, Obstacles: obstacles(o), Refusals: refusals(o), Notes: notes,
	}
	p.Before, p.After = fleets(o)
	for _, node := range o.Before.Nodes {
		if drift, ok := o.Drifts[node]; ok {
			p.Drifts = append(p.Drifts, row{node.Title(), drift.String(), o.Prices[node]})
		}
	}
	return layout.Execute(w, p)
}

func fleets(o *offline.Outlook) (before, after fleet) {
	before, after = fleet{Title: "Now", Cost: o.CostBefore}, fleet{Title: "With Tenon", Cost: o.CostAfter}
	for _, node := range o.Before.Nodes {
		t := tileOf(node, o.Prices[node], nil)
		if _, stays := o.Stays[node]; !stays || node.Draining {
			t.Fate = "removed"
		}
		before.Tiles = append(before.Tiles, t)
	}
	for _, resting := range o.After {
		if resting.Planned == nil {
			after.Tiles = append(after.Tiles, tileOf(resting.Node, resting.Price, nil))
			continue
		}
		t := tileOf(resting.Node, resting.Price, resting.Planned.Order.Requests)
		t.Name, t.Fate = "new node", "new"
		after.Tiles = append(after.Tiles, t)
	}
	for _, f := range []fleet{before, after} {
		slices.SortStableFunc(f.Tiles, func(a, b tile) int { return cmp.Compare(b.Price, a.Price) })
	}
	return before, after
}

// tileOf takes total, if there is one, for the requests of the node's pods and DaemonSets together.
func tileOf(node *model.Node, price model.Price, total model.Resources) tile {
	all, daemons := node.Requests()
	barOf := func(name corev1.ResourceName) bar {
		workloads := node.Percent(name, all[name]-daemons[name])
		return bar{node.Percent(name, max(all[name], total[name])) - workloads, workloads}
	}
	return tile{
		Name: node.Title(), Pool: node.Pool, Type: node.Labels[corev1.LabelInstanceTypeStable], Price: price, Pods: len(node.Workloads()),
		CPU: barOf(corev1.ResourceCPU), Memory: barOf(corev1.ResourceMemory),
	}
}

func obstacles(o *offline.Outlook) []obstacle {
	titles := map[offline.Cause]string{
		offline.CauseProtected: "Kept by a PDB or by do-not-disrupt",
		offline.CausePolicy:    "Kept by their pool's policy",
		offline.CauseUnmanaged: "In no NodePool",
		offline.CauseInFlux:    "Starting or leaving",
		offline.CauseNoSaving:  "No move would save enough",
	}
	var found []obstacle
	for _, node := range o.Before.Nodes {
		stay, ok := o.Stays[node]
		if !ok {
			continue
		}
		i := slices.IndexFunc(found, func(other obstacle) bool { return other.Title == titles[stay.Cause] })
		if i < 0 {
			i = len(found)
			found = append(found, obstacle{Title: titles[stay.Cause]})
		}
		found[i].Cost += o.Prices[node]
		found[i].Rows = append(found[i].Rows, row{node.Title(), stay.Why, o.Prices[node]})
	}
	for _, group := range found {
		slices.SortStableFunc(group.Rows, func(a, b row) int { return cmp.Compare(b.Price, a.Price) })
	}
	slices.SortStableFunc(found, func(a, b obstacle) int { return cmp.Compare(b.Cost, a.Cost) })
	return found
}

// refusals has one row for each reason.
func refusals(o *offline.Outlook) (rows []row) {
	pods := map[string]int{}
	for _, refusal := range o.Unschedulable {
		why := refusal.Reason.String()
		pods[why]++
		if pods[why] == 1 {
			rows = append(rows, row{Name: refusal.Pod.Key(), Why: why})
		}
	}
	for i, r := range rows {
		if more := pods[r.Why] - 1; more > 0 {
			rows[i].Name += fmt.Sprintf(" and %d more", more)
		}
	}
	return rows
}
