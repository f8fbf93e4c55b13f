package plan

import (
	"math"
	"slices"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// maxRestPasses of consolidation are made on the way to rest. Each makes the cluster cheaper, and few are ever needed.
const maxRestPasses = 8

// ScaledDown is the reason for removing a surplus node.
const ScaledDown karpv1.DisruptionReason = model.ReasonScaledDown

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
	// 1. Pods that wait, or whose nodes are on their way out, get a place.
	remaining := snapshot.WithPending(snapshot.Moving)
	for _, node := range removals.Surplus {
		remaining.Nodes = slices.DeleteFunc(slices.Clone(remaining.Nodes), func(other *model.Node) bool { return other == node })
		remaining.Pending = append(remaining.Pending, node.Workloads()...)
	}
	f := newForecast(snapshot, Fleet(remaining, options))
	for _, node := range f.copiesOf(removals.Surplus) {
		f.Evictions += len(node.Workloads())
		f.remove(node, ScaledDown)
	}

	// 2. Due nodes go before empty ones, which their pods may fill.
	next := Removals{Due: f.copiesOf(removals.Due), Outdated: f.copiesOf(removals.Outdated), Pools: unbounded(snapshot, removals), SpotToSpot: removals.SpotToSpot}
	f.settle(next, options)
	next.Due, next.Optional = nil, f.copiesOf(removals.Optional)
	for _, node := range next.Optional {
		if evictionWeight(node) == 0 && !slices.ContainsFunc(node.Pods, func(pod *model.Pod) bool { return pod.Buffer != "" }) {
			f.remove(node, karpv1.DisruptionReasonEmpty)
		}
	}

	// 3. The rest are consolidated.
	f.settle(next, options)
	return f.finish()
}

// unbounded returns the pools' terms with no budgets.
func unbounded(snapshot *model.Snapshot, removals Removals) map[string]PoolTerms {
	pools := map[string]PoolTerms{}
	for _, node := range removals.Due {
		pools[node.Pool] = PoolTerms{DueBudget: math.MaxInt, Static: isStatic(snapshot, node)}
	}
	for name, terms := range removals.Pools {
		terms.DueBudget, terms.OptionalBudget = math.MaxInt, math.MaxInt
		pools[name] = terms
	}
	return pools
}
