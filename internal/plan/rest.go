package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// maxRestPasses of consolidation are made on the way to rest. Each makes the cluster cheaper, and few are ever needed.
const maxRestPasses = 8

// Outlook is a plan for the pending pods, and for what consolidation would do after it.
type Outlook struct {
	// Plan's new nodes include the replacements.
	*Plan
	Removed []Removal
	// CostBefore and CostAfter are the hourly price of all nodes whose price is known.
	CostBefore, CostAfter model.Price
	Evictions             int
	// Kept says why each due or optional node that was looked at stays.
	Kept map[*model.Node]string
	// After is the cluster in the end.
	After []Resting
}

// Removal is a node that consolidation or drift would remove.
type Removal struct {
	Node   *model.Node
	Reason karpv1.DisruptionReason
	Price  model.Price
}

// Resting is a node with the pods that it has in the end.
type Resting struct {
	Node  *model.Node
	Price model.Price
	// Planned is set for a node that has yet to be launched. Its Node lacks the DaemonSets' pods.
	Planned *NewNode
}

// AtRest plans with no regard to timers and budgets. The due nodes are replaced. Of the optional ones, the empty
// ones go, and the others may be repacked if their pool has terms. None of either may be leaving.
func AtRest(snapshot *model.Snapshot, removals Removals, options Options) *Outlook {
	o := &Outlook{Plan: Provision(snapshot, options), Kept: map[*model.Node]string{}}
	f := &forecast{Outlook: o, now: *snapshot, prices: fit.Prices(snapshot), original: map[*model.Node]*model.Node{}, planned: map[*model.Node]*NewNode{}}
	f.now.Pending, f.now.Nodes = nil, nil
	copies := map[*model.Node]*model.Node{}
	for _, node := range slices.SortedFunc(slices.Values(snapshot.Nodes), model.CompareNodes) {
		if o.CostBefore += f.prices[node]; !node.Draining {
			own := new(*node)
			f.now.Nodes, f.original[own], copies[node] = append(f.now.Nodes, own), node, own
		}
	}
	copiesOf := func(nodes []*model.Node) (own []*model.Node) {
		for _, node := range slices.SortedFunc(slices.Values(nodes), model.CompareNodes) {
			own = append(own, copies[node])
		}
		return own
	}
	f.apply(o.Plan, func(node *model.Node) *model.Node { return copies[node] })

	next := Removals{Due: copiesOf(removals.Due), Optional: copiesOf(removals.Optional), Pools: map[string]PoolTerms{}, SpotToSpot: removals.SpotToSpot}
	for _, node := range next.Optional {
		if evictionWeight(node) == 0 {
			f.remove(node, karpv1.DisruptionReasonEmpty)
		}
	}
	for _, node := range next.Due {
		next.Pools[node.Pool] = PoolTerms{DueBudget: math.MaxInt}
	}
	for name, terms := range removals.Pools {
		terms.DueBudget, terms.OptionalBudget = math.MaxInt, math.MaxInt
		next.Pools[name] = terms
	}
	f.settle(next, options)

	for _, node := range f.now.Nodes {
		resting := Resting{Node: node, Price: f.prices[f.original[node]], Planned: f.planned[node]}
		if resting.Planned != nil {
			resting.Price = node.Price
		}
		o.After, o.CostAfter = append(o.After, resting), o.CostAfter+resting.Price
	}
	return o
}

// settle makes moves until none is left.
func (f *forecast) settle(removals Removals, options Options) {
	gone := func(node *model.Node) bool { return f.original[node] == nil }
	for pass, moved := 0, true; pass < maxRestPasses && moved; pass++ {
		removals.Due, removals.Optional = slices.DeleteFunc(removals.Due, gone), slices.DeleteFunc(removals.Optional, gone)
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

// forecast is a cluster that plans are played out on. Its nodes are copies, and so may be changed.
type forecast struct {
	*Outlook
	now    model.Snapshot
	prices map[*model.Node]model.Price
	// original has the nodes that existed at the start and still do.
	original map[*model.Node]*model.Node
	planned  map[*model.Node]*NewNode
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

// Launched returns the node as it would be once its pods run.
func (n *NewNode) Launched(name string) *model.Node {
	labels := map[string]string{}
	for _, more := range []map[string]string{n.Order.Labels, n.Pool.Labels, n.Type.Labels, n.Offering.Labels, {corev1.LabelHostname: name}} {
		maps.Copy(labels, more)
	}
	return &model.Node{
		Name: name, Claim: name, Pool: n.Pool.Name, Stage: model.Initialized, Labels: labels, Taints: n.Pool.Taints, Pods: n.Pods,
		Capacity: n.Type.Capacity, Allocatable: n.Type.Allocatable, Price: n.Offering.Price, Reservation: labels[model.LabelReservation],
	}
}
