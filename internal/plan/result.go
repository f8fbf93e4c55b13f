package plan

import (
	"cmp"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// result names the pods behind the counts.
func (p *planner) result() *Plan { return p.resultBy(newOrderWriter(p.fleet)) }

func (p *planner) resultBy(orders *orderWriter) *Plan {
	plan := &Plan{Existing: p.assignments()}

	// Dearest first, within each pool.
	slices.SortStableFunc(p.fleet.Nodes, func(a, b *pack.Node) int {
		x, y := p.fleet.OfferOf(a), p.fleet.OfferOf(b)
		return cmp.Or(cmp.Compare(x.Pool.Name, y.Pool.Name), cmp.Compare(y.Price, x.Price), cmp.Compare(a.Offer, b.Offer))
	})
	byShape := p.cohortsByShape()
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
		reason := c.reason(p.fleet.Headroom)
		for _, pod := range c.pods {
			plan.Unschedulable = append(plan.Unschedulable, Refusal{pod, reason})
		}
	}
	return plan
}

// assignments names the pods on each host, keeping each pod with the host that it has a pass for.
func (p *planner) assignments() []Assignment {
	passHolders := map[*cohort]map[*fit.Host][]*model.Pod{}
	for _, c := range p.cohorts {
		passHolders[c] = c.takePassHolders(func(host *fit.Host) int { return p.onHosts[host][c] })
	}
	var assignments []Assignment
	for _, host := range p.market.Hosts {
		assignment := Assignment{Node: host.Node}
		seated := p.onHosts[host]
		for _, c := range p.seatedOn(host) {
			kept := passHolders[c][host]
			assignment.Pods = append(append(assignment.Pods, kept...), c.take(seated[c]-len(kept))...)
		}
		if len(assignment.Pods) > 0 {
			assignments = append(assignments, assignment)
		}
	}
	return assignments
}

func (c *cohort) reason(headroom fit.Headroom) fit.Reason {
	if c.shape.Unsupported != "" {
		return fit.Reason{Rule: fit.RuleUnsupported, Detail: c.shape.Unsupported}
	}
	return c.required.Explain(headroom)
}
