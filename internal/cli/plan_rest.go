package cli

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// atRest plans for the pending pods, and then for the consolidation that the pools' policies allow.
func (c *offlineCluster) atRest(snapshot *model.Snapshot, spotToSpot bool, options plan.Options) *plan.Outlook {
	consolidating, terms := map[string]*karpv1.NodePool{}, map[string]plan.PoolTerms{}
	for _, pool := range c.input.Objects.NodePools {
		if _, settles := pool.Spec.Disruption.ConsolidateAfter.Value(); !settles || pool.Spec.Replicas != nil {
			continue
		}
		consolidating[pool.Name] = pool
		payback, err := lifecycle.PaybackOf(pool)
		if err != nil {
			c.note("NodePool %s: %v", pool.Name, err)
		}
		if policy := pool.Spec.Disruption.ConsolidationPolicy; policy != karpv1.ConsolidationPolicyWhenEmpty {
			terms[pool.Name] = plan.PoolTerms{Payback: payback, Balanced: policy == karpv1.ConsolidationPolicyBalanced}
		}
	}
	blockers, prices := c.blockers(consolidating), fit.Prices(snapshot)
	var removable []*model.Node
	var unpriced []string
	for _, node := range snapshot.Nodes {
		if _, known := prices[node]; !known && node.Name != "" {
			unpriced = append(unpriced, node.Name)
		}
		if consolidating[node.Pool] != nil && node.Stage == model.Initialized && !node.Leaving && blockers[node.Name] == "" {
			removable = append(removable, node)
		}
	}
	if len(unpriced) > 0 {
		c.note("the catalog has no price for Node %s, so the cluster's cost leaves that out", lifecycle.NameSome(unpriced))
	}
	return plan.AtRest(snapshot, removable, terms, spotToSpot, options)
}

// blockers says, by name, what would keep each node of these pools for good.
func (c *offlineCluster) blockers(pools map[string]*karpv1.NodePool) map[string]string {
	objects, blockers := &c.input.Objects, map[string]string{}
	if len(objects.Nodes) == 0 {
		return nil
	}
	// By then every protection that is given as a duration has run out.
	endOfTime := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	pdbs, pods, deployments := lifecycle.AtFullHealth(objects.PDBs, objects.Pods), map[string][]corev1.Pod{}, map[[2]string]*appsv1.Deployment{}
	for _, pod := range objects.Pods {
		pods[pod.Spec.NodeName] = append(pods[pod.Spec.NodeName], *pod)
	}
	for _, document := range c.input.Documents {
		if d, ok := document.Object.(*appsv1.Deployment); ok {
			deployments[[2]string{document.Namespace, d.Name}] = d
		}
	}
	for _, node := range objects.Nodes {
		if pool := pools[node.Labels[karpv1.LabelNodePool]]; pool != nil {
			surges := func(pod *corev1.Pod) bool {
				d := deployments[[2]string{pod.Namespace, lifecycle.DeploymentOf(pod)}]
				return d != nil && lifecycle.Surges(pod, d, pool, lifecycle.MountedBy(pod, objects.Storage.Claims))
			}
			blockers[node.Name] = lifecycle.FindBlocker(node, pods[node.Name], pdbs, surges, endOfTime).Why
		}
	}
	return blockers
}
