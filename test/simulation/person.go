package simulation

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

const byPerson = "person"

// meddle is one thing that a person does.
func (c *cluster) meddle() {
	nodes, pods, claims := c.nodes(), c.pods(), all[*karpv1.NodeClaim](c.api.store)
	switch choice := c.random.IntN(10); {
	case choice < 2 && len(nodes) > 0:
		edit(c.api, byPerson, pick(c.timeline, nodes), func(n *corev1.Node) { n.Spec.Unschedulable = !n.Spec.Unschedulable })
	case choice == 2 && len(nodes) > 0:
		c.api.remove(byPerson, pick(c.timeline, nodes), 0)
	case choice == 3 && len(pods) > 0:
		c.api.remove(byPerson, pick(c.timeline, pods), podGraceSeconds)
	case choice == 4 && len(claims) > 0:
		claim := pick(c.timeline, claims)
		c.api.remove(byPerson, claim, 0)
		if c.oneIn(3) {
			edit(c.api, byPerson, claim, func(claim *karpv1.NodeClaim) { claim.Finalizers = nil })
		}
	case choice >= 8:
		edit(c.api, byPerson, pick(c.timeline, c.scenario.pools), func(pool *karpv1.NodePool) {
			pool.Spec.Template.Metadata.Annotations = map[string]string{"example.com/edition": c.suffix()}
			pool.Generation++
		})
	default:
		c.scale(pick(c.timeline, c.scenario.apps), c.random.Int32N(maxReplicas+1))
	}
}

func (c *cluster) scale(app *appsv1.ReplicaSet, replicas int32) {
	edit(c.api, byPerson, app, func(app *appsv1.ReplicaSet) { app.Spec.Replicas = &replicas })
}

func (c *cluster) scaleToZero() {
	for _, app := range c.scenario.apps {
		c.scale(app, 0)
	}
}

// unblock is a person who deletes the pods that keep a broken or deleted node for ever.
func (c *cluster) unblock() {
	for _, pod := range c.pods() {
		node, claim := nodeWith(c.api.store, pod.Spec.NodeName), claimWith(c.api.store, pod.Spec.NodeName)
		doomed := node != nil && (claim == nil || claim.DeletionTimestamp != nil || node.Labels[karpv1.LabelInitialized] != "true")
		if doomed && (protected(pod) || !evictable(c.api.store, pod)) {
			c.api.remove(byPerson, pod, podGraceSeconds)
		}
	}
}
