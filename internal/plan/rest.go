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
}

// Removal is a node that consolidation would remove.
type Removal struct {
	Node   *model.Node
	Reason karpv1.DisruptionReason
	Price  model.Price
}

// AtRest plans with no regard to timers and budgets. Of the removable nodes, none of which is leaving,
// the empty ones go; the others may be repacked if their pool has terms.
func AtRest(snapshot *model.Snapshot, removable []*model.Node, pools map[string]PoolTerms, spotToSpot bool, options Options) *Outlook {
	o := &Outlook{Plan: Provision(snapshot, options)}
	f := &forecast{Outlook: o, now: *snapshot, prices: fit.Prices(snapshot), original: map[*model.Node]*model.Node{}}
	f.now.Pending, f.now.Nodes = nil, nil
	copies := map[*model.Node]*model.Node{}
	for _, node := range slices.SortedFunc(slices.Values(snapshot.Nodes), model.CompareNodes) {
		if o.CostBefore += f.prices[node]; !node.Draining {
			own := new(*node)
			f.now.Nodes, f.original[own], copies[node] = append(f.now.Nodes, own), node, own
		}
	}
	var optional []*model.Node
	for _, node := range slices.SortedFunc(slices.Values(removable), model.CompareNodes) {
		optional = append(optional, copies[node])
	}
	if len(optional) > 0 {
		f.apply(o.Plan, func(node *model.Node) *model.Node { return copies[node] })
	}

	for _, node := range optional {
		if evictionWeight(node) == 0 {
			f.remove(node, karpv1.DisruptionReasonEmpty)
		}
	}
	removals := Removals{Pools: map[string]PoolTerms{}, SpotToSpot: spotToSpot}
	for name, terms := range pools {
		terms.OptionalBudget = math.MaxInt
		removals.Pools[name] = terms
	}
	for pass, moved := 0, true; pass < maxRestPasses && moved; pass++ {
		removals.Optional = slices.DeleteFunc(slices.Clone(optional), func(node *model.Node) bool { return f.original[node] == nil })
		if len(removals.Optional) == 0 {
			break
		}
		moves := Disrupt(&f.now, removals, options).Moves
		for _, move := range moves {
			for _, node := range move.Remove {
				f.remove(node, move.Reason)
			}
			o.NewNodes, o.Evictions = append(o.NewNodes, move.NewNodes...), o.Evictions+move.Evictions
			f.apply(&move.Plan, func(node *model.Node) *model.Node { return node })
		}
		moved = len(moves) > 0
	}
	o.CostAfter = o.HourlyCost()
	for _, node := range f.original {
		o.CostAfter += f.prices[node]
	}
	return o
}

// forecast is a cluster that plans are played out on. Its nodes are copies, and so may be changed.
type forecast struct {
	*Outlook
	now    model.Snapshot
	prices map[*model.Node]model.Price
	// original has the nodes that existed at the start and still do.
	original map[*model.Node]*model.Node
}

func (f *forecast) remove(node *model.Node, reason karpv1.DisruptionReason) {
	f.Removed = append(f.Removed, Removal{f.original[node], reason, f.prices[f.original[node]]})
	f.now.Nodes = slices.DeleteFunc(f.now.Nodes, func(other *model.Node) bool { return other == node })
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
		f.now.Nodes = append(f.now.Nodes, node)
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
