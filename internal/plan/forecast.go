package plan

import (
	"fmt"
	"slices"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// forecast is a cluster that plans are played out on. Its nodes are copies, and so may be changed.
type forecast struct {
	*Outlook
	now    model.Snapshot
	prices map[*model.Node]model.Price
	// original has the nodes that existed at the start and still do.
	original map[*model.Node]*model.Node
	copies   map[*model.Node]*model.Node
	planned  map[*model.Node]*NewNode
}

// newForecast starts from a cluster without the nodes that are on their way out, and applies a plan to it.
func newForecast(snapshot *model.Snapshot, plan *Plan) *forecast {
	f := &forecast{
		Outlook: &Outlook{Plan: plan, Kept: map[*model.Node]string{}}, now: *snapshot, prices: fit.Prices(snapshot),
		original: map[*model.Node]*model.Node{}, copies: map[*model.Node]*model.Node{}, planned: map[*model.Node]*NewNode{},
	}
	f.now.Pending, f.now.Moving, f.now.Buffered, f.now.Nodes = nil, nil, nil, nil
	for _, node := range slices.SortedFunc(slices.Values(snapshot.Nodes), model.CompareNodes) {
		f.CostBefore += f.prices[node]
		if !node.Draining && node.Move == "" {
			own := new(*node)
			f.now.Nodes, f.original[own], f.copies[node] = append(f.now.Nodes, own), node, own
		}
	}
	f.apply(plan, func(node *model.Node) *model.Node { return f.copies[node] })
	return f
}

func (f *forecast) copiesOf(nodes []*model.Node) (own []*model.Node) {
	for _, node := range slices.SortedFunc(slices.Values(nodes), model.CompareNodes) {
		own = append(own, f.copies[node])
	}
	return own
}

func (f *forecast) finish() *Outlook {
	for _, node := range f.now.Nodes {
		resting := Resting{Node: node, Price: f.prices[f.original[node]], Planned: f.planned[node]}
		if resting.Planned != nil {
			resting.Price = node.Price
		}
		f.After, f.CostAfter = append(f.After, resting), f.CostAfter+resting.Price
	}
	return f.Outlook
}

// settle makes moves until none is left.
func (f *forecast) settle(removals Removals, options Options) {
	gone := func(node *model.Node) bool { return f.original[node] == nil }
	for pass, moved := 0, true; pass < maxRestPasses && moved; pass++ {
		removals.Due, removals.Optional = slices.DeleteFunc(slices.Clone(removals.Due), gone), slices.DeleteFunc(slices.Clone(removals.Optional), gone)
		if len(removals.Due)+len(removals.Optional) == 0 {
			return
		}
		decided := Disrupt(&f.now, removals, options)
		for node, why := range decided.Kept {
			f.Kept[f.original[node]] = why
		}
		for _, move := range decided.Moves {
			for _, node := range move.Remove {
				f.remove(node, move.Reason)
			}
			f.NewNodes, f.Evictions = append(f.NewNodes, move.NewNodes...), f.Evictions+move.Evictions
			f.apply(&move.Plan, func(node *model.Node) *model.Node { return node })
		}
		moved = len(decided.Moves) > 0
	}
}

func (f *forecast) remove(node *model.Node, reason karpv1.DisruptionReason) {
	f.Removed = append(f.Removed, Removal{f.original[node], reason, f.prices[f.original[node]]})
	f.now.Nodes = slices.DeleteFunc(f.now.Nodes, func(other *model.Node) bool { return other == node })
	delete(f.Kept, f.original[node])
	delete(f.original, node)
}

// apply binds a plan's pods. Its new nodes stay closed, so that each keeps the pods that it is listed with.
func (f *forecast) apply(plan *Plan, own func(*model.Node) *model.Node) {
	for _, assignment := range plan.Existing {
		node := own(assignment.Node)
		node.Pods = slices.Concat(node.Pods, assignment.Pods)
	}
	for _, planned := range plan.NewNodes {
		node := planned.Launched(fmt.Sprint("new-", len(f.now.Nodes), "-", len(f.Removed)))
		node.Stage = model.Registered
		f.now.Nodes, f.planned[node] = append(f.now.Nodes, node), &planned
	}
}
