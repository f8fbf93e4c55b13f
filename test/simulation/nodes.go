package simulation

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

func unregistered() corev1.Taint {
	return corev1.Taint{Key: karpv1.TaintKeyUnregistered, Effect: corev1.TaintEffectNoExecute}
}

func hasTaint(taints []corev1.Taint, key string) bool {
	return slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.Key == key })
}

func withoutTaint(taints []corev1.Taint, key string) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool { return t.Key == key })
}

func isReady(node *corev1.Node) bool { return node.Status.Conditions[0].Status == corev1.ConditionTrue }

func (c *cluster) report(node *corev1.Node, ready corev1.ConditionStatus) {
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastTransitionTime: c.stamp()}}
}

// whileUp takes a step later, if the machine still runs by then.
func (c *cluster) whileUp(m *machine, latest time.Duration, do func()) {
	c.after(c.between(0, latest), func() {
		if c.cloud.with(m.ProviderID) != nil {
			do()
		}
	})
}

// boot plays a new machine's kubelet, which registers its Node once.
func (c *cluster) boot(m *machine) {
	if c.faults.strikes(NeverJoins) {
		return
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.ProviderID, Labels: maps.Clone(m.Labels)},
		Spec:       corev1.NodeSpec{ProviderID: m.ProviderID},
		Status:     corev1.NodeStatus{Capacity: m.Capacity.List(), Allocatable: c.cloud.trueAllocatable(m.Capacity, m.Allocatable)},
	}
	node.Labels[corev1.LabelHostname] = node.Name
	node.Spec.Taints = []corev1.Taint{unregistered(), {Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}
	if !c.scenario.bareKubelets {
		maps.Copy(node.Labels, m.claim.Labels)
		node.Spec.Taints = slices.Concat(node.Spec.Taints, m.claim.Spec.Taints, m.claim.Spec.StartupTaints)
	}
	m.warming = c.faults.strikes(PassingTaint)
	if m.warming || c.faults.strikes(LastingTaint) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: keyUndeclared, Effect: corev1.TaintEffectNoSchedule})
	}
	hasAgent := len(m.claim.Spec.StartupTaints) > 0
	m.agentBroken = hasAgent && c.faults.strikes(AgentFails)
	c.whileUp(m, 12*time.Second, func() {
		c.report(node, corev1.ConditionFalse)
		c.api.create("kubelet", node)
		c.whileUp(m, 5*time.Second, func() {
			m.ready = true
			edit(c.api, "kubelet", node, func(n *corev1.Node) { c.report(n, corev1.ConditionTrue) })
		})
		if m.warming {
			c.whileUp(m, c.scenario.policy.Taints.Grace*2/3, func() {
				m.warming = false
				edit(c.api, "agent", node, func(n *corev1.Node) { n.Spec.Taints = withoutTaint(n.Spec.Taints, keyUndeclared) })
			})
		}
		if hasAgent && !m.agentBroken {
			c.whileUp(m, 5*time.Second, func() { c.runAgent(m) })
		}
	})
}

// runAgent removes the startup taint whenever it sees it. A careless agent
// writes back the whole list as it read it a while ago, with no conflict check.
func (c *cluster) runAgent(m *machine) {
	if seen := nodeWith(c.api.store, m.ProviderID); seen != nil && hasTaint(seen.Spec.Taints, keyAgent) {
		careless := c.faults.strikes(StaleTaints)
		c.whileUp(m, 4*time.Second, func() {
			m.agentDone = true
			edit(c.api, "agent", seen, func(n *corev1.Node) {
				if careless {
					n.Spec.Taints = seen.Spec.Taints
				}
				n.Spec.Taints = withoutTaint(n.Spec.Taints, keyAgent)
			})
		})
	}
	c.after(5*time.Second, func() { c.whileUp(m, time.Second, func() { c.runAgent(m) }) })
}

// mourn notices, late, that a machine is gone. Then the cloud's controller manager deletes its Node.
func (c *cluster) mourn(m *machine) {
	c.after(c.between(5*time.Second, 40*time.Second), func() {
		if node := nodeWith(c.api.store, m.ProviderID); node != nil {
			edit(c.api, "node controller", node, func(n *corev1.Node) { c.report(n, corev1.ConditionUnknown) })
			c.after(c.between(0, 3*time.Minute), func() { c.api.remove("cloud controller", node, 0) })
		}
	})
}

// taintByCondition keeps the taints that mirror a Node's readiness and its cordon.
func (c *cluster) taintByCondition() {
	for _, node := range c.nodes() {
		mirror := func(key string, wanted bool) {
			if hasTaint(node.Spec.Taints, key) == wanted {
				return
			}
			edit(c.api, "node controller", node, func(n *corev1.Node) {
				n.Spec.Taints = withoutTaint(n.Spec.Taints, key)
				if wanted {
					n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
				}
			})
		}
		ready := node.Status.Conditions[0].Status
		mirror(corev1.TaintNodeNotReady, ready == corev1.ConditionFalse)
		mirror(corev1.TaintNodeUnreachable, ready == corev1.ConditionUnknown)
		mirror(corev1.TaintNodeUnschedulable, node.Spec.Unschedulable)
	}
}

// runPods starts and stops the pods of machines that are up.
func (c *cluster) runPods() {
	for _, pod := range c.pods() {
		switch m := c.cloud.with(pod.Spec.NodeName); {
		case m == nil:
		case pod.DeletionTimestamp != nil:
			c.api.remove("kubelet", pod, 0)
		case m.ready && pod.Status.Phase == corev1.PodPending:
			edit(c.api, "kubelet", pod, func(p *corev1.Pod) { p.Status.Phase, p.Status.StartTime = corev1.PodRunning, new(c.stamp()) })
		}
	}
}
