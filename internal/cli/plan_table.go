package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/phrase"
	"tenon.sh/tenon/internal/plan"
)

// planRow adds up new nodes.
type planRow struct {
	pool, instanceType, zone, capacityType string

	nodes, pods            int
	requested, allocatable model.Resources
	cost                   model.Price
}

func (r *planRow) add(node plan.NewNode) {
	if r.nodes == 0 {
		r.requested, r.allocatable = model.Resources{}, model.Resources{}
	}
	r.nodes++
	r.pods += len(node.Pods)
	r.cost += node.Offering.Price
	r.allocatable.Add(node.Type.Allocatable)
	for _, pod := range node.Pods {
		r.requested.Add(pod.Shape.Requests)
	}
}

func (r *planRow) write(w io.Writer) {
	const coreInMillis, gibibyte = 1000, 1 << 30
	fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%d\t%s\t%s\t%.4f\n", r.pool, r.instanceType, r.zone, r.capacityType, r.nodes, r.pods,
		r.use(corev1.ResourceCPU, coreInMillis), r.use(corev1.ResourceMemory, gibibyte), r.cost.Dollars())
}

func (r *planRow) use(name corev1.ResourceName, unit float64) string {
	return fmt.Sprintf("%.1f/%.1f", float64(r.requested[name])/unit, float64(r.allocatable[name])/unit)
}

// planRows makes one row of the nodes that are alike, dearest first within each pool.
func planRows(nodes []plan.NewNode) []*planRow {
	var rows []*planRow
	byKind := map[[4]string]*planRow{}
	for _, node := range nodes {
		kind := [4]string{node.Pool.Name, node.Type.Name, node.Offering.Zone, node.Offering.CapacityType}
		if byKind[kind] == nil {
			byKind[kind] = &planRow{pool: kind[0], instanceType: kind[1], zone: kind[2], capacityType: kind[3]}
			rows = append(rows, byKind[kind])
		}
		byKind[kind].add(node)
	}
	slices.SortStableFunc(rows, func(a, b *planRow) int {
		return cmp.Or(cmp.Compare(a.pool, b.pool), cmp.Compare(b.cost, a.cost),
			cmp.Compare(a.instanceType, b.instanceType), cmp.Compare(a.zone, b.zone))
	})
	return rows
}

func writePlanTable(w io.Writer, p *offline.Outlook) error {
	var out bytes.Buffer
	switch {
	case len(p.NewNodes) > 0:
		if err := writeNewNodes(&out, p.NewNodes); err != nil {
			return err
		}
	case len(p.Existing) == 0 && len(p.Unschedulable) == 0:
		out.WriteString("No new nodes: no pod is waiting for one.\n")
	default:
		out.WriteString("No new nodes.\n")
	}
	if len(p.Existing) > 0 {
		pods := 0
		for _, assignment := range p.Existing {
			pods += len(assignment.Pods)
		}
		fmt.Fprintf(&out, "There is room for %s on %s.\n", phrase.Count(pods, "pod"), phrase.Count(len(p.Existing), "existing node"))
	}
	if err := writeRemovals(&out, p); err != nil {
		return err
	}
	writeRefusals(&out, p.Unschedulable)
	_, err := out.WriteTo(w)
	return err
}

func writeNewNodes(out *bytes.Buffer, nodes []plan.NewNode) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "POOL\tINSTANCE TYPE\tZONE\tCAPACITY\tNODES\tPODS\tCPU\tMEMORY (GiB)\t$/HOUR")
	rows := planRows(nodes)
	for _, row := range rows {
		row.write(table)
	}
	total := planRow{pool: "Total"}
	for _, node := range nodes {
		total.add(node)
	}
	if len(rows) > 1 {
		total.write(table)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s for %s: $%.4f an hour, about $%.2f a month.\n",
		phrase.Count(total.nodes, "new node"), phrase.Count(total.pods, "pod"), total.cost.Dollars(), total.cost.Monthly())
	return nil
}

func writeRemovals(out *bytes.Buffer, p *offline.Outlook) error {
	if len(p.Removed) > 0 {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "\nREMOVE\tINSTANCE TYPE\tREASON\t$/HOUR")
		for _, removal := range p.Removed {
			instanceType := phrase.Printable(removal.Node.Labels[corev1.LabelInstanceTypeStable])
			fmt.Fprintf(table, "%s\t%s\t%s\t%.4f\n", removal.Node.Name, instanceType, removal.Reason, removal.Price.Dollars())
		}
		if err := table.Flush(); err != nil {
			return err
		}
		who := "Consolidation removes"
		if slices.ContainsFunc(p.Removed, func(r plan.Removal) bool { return r.Reason == karpv1.DisruptionReasonDrifted }) {
			who = "Drift and consolidation remove"
		}
		if slices.ContainsFunc(p.Removed, func(r plan.Removal) bool { return r.Reason == plan.ScaledDown }) {
			who = "The plan removes"
		}
		fmt.Fprintf(out, "\n%s %s, with %s.\n", who, phrase.Count(len(p.Removed), "node"), phrase.Count(p.Evictions, "eviction"))
	}
	writeDrifts(out, p)
	if p.CostBefore > 0 {
		fmt.Fprintf(out, "The cluster costs $%.4f an hour now, and $%.4f at rest.\n", p.CostBefore.Dollars(), p.CostAfter.Dollars())
	}
	return nil
}

// writeDrifts has a line for each reason, and one for each node that has drifted and cannot go.
func writeDrifts(out *bytes.Buffer, p *offline.Outlook) {
	names := map[string][]string{}
	for _, node := range p.Before.Nodes {
		drift, ok := p.Drifts[node]
		if !ok {
			continue
		}
		names[drift.String()] = append(names[drift.String()], node.Title())
		if stay, stays := p.Stays[node]; stays && drift.Certain {
			fmt.Fprintf(out, "%s is drifted but stays, because %s.\n", node.Title(), phrase.Printable(stay.Why))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		fmt.Fprintf(out, "Drifted (%s): %s.\n", phrase.Printable(reason), lifecycle.NameSome(names[reason]))
	}
}

func writeRefusals(out *bytes.Buffer, refusals []plan.Refusal) {
	if len(refusals) == 0 {
		return
	}
	var reasons []string
	pods := map[string][]string{}
	for _, refusal := range refusals {
		reason := refusal.Reason.String()
		if pods[reason] == nil {
			reasons = append(reasons, reason)
		}
		pods[reason] = append(pods[reason], refusal.Pod.Key())
	}
	slices.SortFunc(reasons, func(a, b string) int {
		return cmp.Or(cmp.Compare(len(pods[b]), len(pods[a])), cmp.Compare(pods[a][0], pods[b][0]))
	})
	fmt.Fprintf(out, "\n%s cannot be placed:\n", phrase.Count(len(refusals), "pod"))
	for _, reason := range reasons {
		fmt.Fprintf(out, "  %s\n    %s\n", lifecycle.NameSome(pods[reason]), reason)
	}
}
