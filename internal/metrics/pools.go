package metrics

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

func (s *scrape) exportPools() {
	usage := s.gauge("karpenter_nodepools_usage", "The capacity of a pool's nodes.", "nodepool", "resource_type")
	limit := s.gauge("karpenter_nodepools_limit", "A pool's limits.", "nodepool", "resource_type")
	for i := range s.pools.Items {
		pool := &s.pools.Items[i]
		for name, quantity := range pool.Status.Resources {
			usage(quantity.AsApproximateFloat64(), pool.Name, resourceType(name))
		}
		for name, quantity := range pool.Spec.Limits {
			limit(quantity.AsApproximateFloat64(), pool.Name, resourceType(name))
		}
		s.exportConditions(pool)
	}
}

func (s *scrape) exportBudgets() {
	nodes, censuses := map[string]*corev1.Node{}, map[string]lifecycle.PoolCensus{}
	for i := range s.nodes.Items {
		nodes[s.nodes.Items[i].Name] = &s.nodes.Items[i]
	}
	for i := range s.claims.Items {
		claim := &s.claims.Items[i]
		census := censuses[claim.Labels[karpv1.LabelNodePool]]
		census.Count(claim, nodes[claim.Status.NodeName])
		censuses[claim.Labels[karpv1.LabelNodePool]] = census
	}
	allowed := s.gauge("karpenter_nodepools_allowed_disruptions", "The tightest active budget, in nodes.", "nodepool", "reason")
	consuming := s.gauge("karpenter_nodepools_nodes_consuming_budgets", "Nodes that are leaving or not Ready.", "nodepool", "reason")
	for i := range s.pools.Items {
		pool := &s.pools.Items[i]
		for _, reason := range []karpv1.DisruptionReason{karpv1.DisruptionReasonEmpty, karpv1.DisruptionReasonUnderutilized, karpv1.DisruptionReasonDrifted} {
			allowance, _ := lifecycle.PoolAllowance(pool, reason, censuses[pool.Name], s.now) // One that cannot be read allows nothing.
			allowed(float64(min(allowance.Limit, math.MaxInt32)), pool.Name, string(reason))
			consuming(float64(censuses[pool.Name].Unavailable), pool.Name, string(reason))
		}
	}
}

func (s *scrape) exportCost(snapshot *model.Snapshot) {
	prices, costs := fit.Prices(snapshot), map[[2]string]model.Price{}
	var reserved, unpriced float64
	for _, node := range snapshot.Nodes {
		if price, known := prices[node]; known {
			costs[[2]string{node.Pool, node.Labels[karpv1.LabelCapacityType]}] += price
		} else if node.Name != "" {
			unpriced++
		}
		if node.Reserved {
			reserved++
		}
	}
	cost := s.gauge("tenon_cost_dollars_per_hour", "What the nodes cost now.", "nodepool", "capacity_type")
	for key, price := range costs {
		cost(price.Dollars(), key[:]...)
	}
	s.gauge("tenon_unpriced_nodes", "Nodes that the cost leaves out.")(unpriced)
	s.gauge("tenon_reserved_nodes", "Nodes that are kept for the pods planned there.")(reserved)
	s.gauge("tenon_pending_pods", "Pods that wait for room.")(float64(len(snapshot.Pending)))
}
