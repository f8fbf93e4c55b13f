package plan

import (
	"cmp"
	"maps"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/pack"
)

// result names the pods behind the counts.
func (p *planner) result() *Plan {
	plan := &Plan{}
	for _, host := range p.market.Hosts {
		assignment := Assignment{Node: host.Node}
		seated := p.onHosts[host]
		for _, c := range slices.SortedFunc(maps.Keys(seated), func(a, b *cohort) int { return cmp.Compare(a.shape.ID, b.shape.ID) }) {
			assignment.Pods = append(assignment.Pods, c.take(seated[c])...)
		}
		if len(assignment.Pods) > 0 {
			plan.Existing = append(plan.Existing, assignment)
		}
	}

	// Dearest first, within each pool.
	slices.SortStableFunc(p.fleet.Nodes, func(a, b *pack.Node) int {
		x, y := p.fleet.OfferOf(a), p.fleet.OfferOf(b)
		return cmp.Or(cmp.Compare(x.Pool.Name, y.Pool.Name), cmp.Compare(y.Price, x.Price), cmp.Compare(a.Offer, b.Offer))
	})
	byShape, orders := p.cohortsByShape(), newOrderWriter(p.fleet)
	for _, node := range p.fleet.Nodes {
		newNode := orders.write(node)
		for _, load := range node.Loads {
			newNode.Pods = append(newNode.Pods, byShape[load.Class.Shape.ID].take(load.Count)...)
		}
		plan.NewNodes = append(plan.NewNodes, newNode)
	}

	for _, c := range p.cohorts {
		if len(c.pods) == 0 {
			continue
		}
		reason := fit.Reason{Rule: fit.RuleUnsupported, Detail: c.shape.Unsupported}
		if reason.Detail == "" {
			reason = c.required.Explain(p.fleet.Headroom)
		}
		for _, pod := range c.pods {
			plan.Unschedulable = append(plan.Unschedulable, Refusal{pod, reason})
		}
	}
	return plan
}
