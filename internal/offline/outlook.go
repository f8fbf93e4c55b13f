package offline

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// Options are the flags that shape a plan.
type Options struct {
	Plan       plan.Options
	SpotToSpot bool
}

// Outlook is where a cluster would come to rest, whatever the timers and budgets.
type Outlook struct {
	*plan.Outlook
	// Before is the cluster as it is, with its nodes in order.
	Before *model.Snapshot
	Prices map[*model.Node]model.Price
	Drifts map[*model.Node]Drift
	// Stays has every node that exists now and would remain.
	Stays map[*model.Node]Stay
}

// Stay is why a node remains.
type Stay struct {
	Cause Cause
	Why   string
}

// Cause is the kind of thing that keeps a node.
type Cause string

// The causes.
const (
	CauseUnmanaged Cause = "unmanaged"
	CauseInFlux    Cause = "starting-or-leaving"
	CausePolicy    Cause = "policy"
	CauseProtected Cause = "protected"
	CauseNoSaving  Cause = "no-saving"
)

// Outlook plans for the pending pods, and then for the drift and consolidation that the pools' policies allow.
func (c *Cluster) Outlook(options Options) (*Outlook, error) {
	snapshot, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(snapshot.Nodes, model.CompareNodes)
	o := &Outlook{Before: snapshot, Prices: fit.Prices(snapshot), Drifts: map[*model.Node]Drift{}, Stays: map[*model.Node]Stay{}}
	removals := plan.Removals{Pools: c.terms(), SpotToSpot: options.SpotToSpot}
	// By then every protection that is given as a duration has run out, and every pod is healthy.
	guards := c.Guards(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), true)
	drifts, surplus := c.drifts(), c.surplus(snapshot, guards)
	var unpriced []string
	for _, node := range snapshot.Nodes {
		if _, known := o.Prices[node]; !known && node.Name != "" {
			unpriced = append(unpriced, node.Name)
		}
		drift, drifted := drifts[node.Claim]
		if drifted && !node.Leaving {
			o.Drifts[node] = drift
			if drift.Certain {
				removals.Outdated = append(removals.Outdated, node)
			}
		}
		switch stay := c.keeps(node, drift.Certain, guards); {
		case slices.Contains(surplus, node):
			removals.Surplus = append(removals.Surplus, node)
		case stay.Cause != "":
			o.Stays[node] = stay
		case drift.Certain:
			removals.Due = append(removals.Due, node)
		default:
			removals.Optional = append(removals.Optional, node)
		}
	}
	if len(unpriced) > 0 {
		c.Note("the catalog has no price for Node %s, so the cluster's cost leaves that out", lifecycle.NameSome(unpriced))
	}

	o.Outlook = plan.AtRest(snapshot, removals, options.Plan)
	buffers := buffersAtRest(o.Outlook)
	for _, node := range slices.Concat(removals.Due, removals.Optional) {
		stay := Stay{CauseNoSaving, cmp.Or(o.Kept[node], "no move would save enough")}
		held := buffers[node.ID()]
		if _, repacks := removals.Pools[node.Pool]; !repacks && !o.Drifts[node].Certain {
			stay = Stay{CausePolicy, "NodePool " + node.Pool + " has consolidationPolicy: WhenEmpty"}
			if len(held) == 0 {
				stay.Why += ", and the node has pods"
			}
		}
		if len(held) > 0 {
			stay.Why = "it holds room for CapacityBuffer " + lifecycle.NameSome(held) + ", and " + stay.Why
		}
		o.Stays[node] = stay
	}
	for _, removal := range o.Removed {
		delete(o.Stays, removal.Node)
	}
	return o, nil
}

// buffersAtRest names, by node ID, the CapacityBuffers that each node has room for in the end.
func buffersAtRest(outlook *plan.Outlook) map[string][]string {
	buffers := map[string][]string{}
	for _, resting := range outlook.After {
		names := sets.New[string]()
		for _, pod := range resting.Node.Pods {
			if pod.Buffer != "" {
				names.Insert(pod.Shape.Namespace + "/" + pod.Buffer)
			}
		}
		buffers[resting.Node.ID()] = sets.List(names)
	}
	return buffers
}

// terms has the pools that repack nodes in use.
func (c *Cluster) terms() map[string]plan.PoolTerms {
	terms := map[string]plan.PoolTerms{}
	for _, pool := range c.Input.Objects.NodePools {
		if _, settles := pool.Spec.Disruption.ConsolidateAfter.Value(); !settles || pool.Spec.Replicas != nil {
			continue
		}
		payback, err := lifecycle.PaybackOf(pool)
		if err != nil {
			c.Note("NodePool %s: %v", pool.Name, err)
		}
		if policy := pool.Spec.Disruption.ConsolidationPolicy; policy != karpv1.ConsolidationPolicyWhenEmpty {
			terms[pool.Name] = plan.PoolTerms{Payback: payback, Balanced: policy == karpv1.ConsolidationPolicyBalanced}
		}
	}
	return terms
}

// keeps returns the zero value for a node that may go.
func (c *Cluster) keeps(node *model.Node, drifted bool, guards *Guards) Stay {
	pool := c.Pool(node.Pool)
	switch {
	case node.Pool == "":
		return Stay{CauseUnmanaged, "it belongs to no NodePool"}
	case pool == nil:
		return Stay{CauseUnmanaged, "there is no NodePool " + node.Pool}
	case node.Leaving:
		return Stay{CauseInFlux, "it is leaving already"}
	case node.Stage != model.Initialized:
		return Stay{CauseInFlux, "it is still starting"}
	case pool.Spec.Replicas != nil && (!drifted || !c.Input.Objects.Features.StaticPools):
		return Stay{CausePolicy, "NodePool " + pool.Name + " has a fixed number of replicas"}
	}
	if _, settles := pool.Spec.Disruption.ConsolidateAfter.Value(); !settles && !drifted {
		return Stay{CausePolicy, "NodePool " + pool.Name + " has consolidateAfter: Never"}
	}
	if blocker := guards.Blocker(node, drifted); blocker.Why != "" {
		return Stay{CauseProtected, blocker.Why}
	}
	return Stay{}
}

// surplus returns the nodes that static pools would scale down.
func (c *Cluster) surplus(snapshot *model.Snapshot, guards *Guards) (surplus []*model.Node) {
	for _, pool := range snapshot.Static {
		var replicas []lifecycle.Replica
		nodes := map[string]*model.Node{}
		for _, node := range snapshot.Nodes {
			if node.Pool == pool.Name && !node.Leaving {
				nodes[node.ID()] = node
				replicas = append(replicas, lifecycle.Replica{Name: node.ID(), Claim: guards.Claims[node.Claim], Pods: guards.Pods[node.Name]})
			}
		}
		for _, replica := range lifecycle.Surplus(replicas, pool.Replicas, c.Now) {
			surplus = append(surplus, nodes[replica.Name])
		}
	}
	return surplus
}
