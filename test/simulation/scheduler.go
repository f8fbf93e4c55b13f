package simulation

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// This file is a naive kube-scheduler, which shares no rule with the planner.
// It knows only the constraints that scenarios use: each selects the pod's own app.

// schedule binds each pod to any node that takes it.
func (c *cluster) schedule() {
	queue := slices.DeleteFunc(c.pods(), func(p *corev1.Pod) bool { return p.Spec.NodeName != "" })
	c.random.Shuffle(len(queue), reflect.Swapper(queue))
	for _, pod := range queue {
		nodes, pods := c.nodes(), c.pods()
		open := slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return !takes(n, pod, pods) || !keepsSpread(pod, n, nodes, pods) })
		switch {
		case len(open) > 0:
			edit(c.api, "scheduler", pod, func(p *corev1.Pod) {
				p.Spec.NodeName = pick(c.timeline, open).Name
				p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: c.stamp()}}
			})
		case len(pod.Status.Conditions) == 0:
			edit(c.api, "scheduler", pod, func(p *corev1.Pod) {
				p.Status.Conditions = []corev1.PodCondition{{
					Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: c.stamp(),
				}}
			})
		}
	}
}

func tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == taint.Key) && (t.Effect == "" || t.Effect == taint.Effect) &&
			(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
	})
}

func toleratesAll(tolerations []corev1.Toleration, taints []corev1.Taint) bool {
	return !slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return !tolerates(tolerations, taint) })
}

// takes applies the rules that look at one node.
func takes(node *corev1.Node, pod *corev1.Pod, pods []*corev1.Pod) bool {
	if isDaemon(pod) && daemonTarget(pod) != node.Name || !isDaemon(pod) && node.Spec.Unschedulable ||
		!toleratesAll(pod.Spec.Tolerations, node.Spec.Taints) {
		return false
	}
	for key, value := range pod.Spec.NodeSelector {
		if node.Labels[key] != value {
			return false
		}
	}
	solitary := pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAntiAffinity != nil
	var cpu, memory, count int64
	for _, other := range pods {
		if other != pod && other.Spec.NodeName != node.Name {
			continue
		}
		if other != pod && solitary && other.Labels[labelApp] == pod.Labels[labelApp] {
			return false
		}
		requests := other.Spec.Containers[0].Resources.Requests
		cpu, memory, count = cpu+requests.Cpu().MilliValue(), memory+requests.Memory().Value(), count+1
	}
	room := node.Status.Allocatable
	return cpu <= room.Cpu().MilliValue() && memory <= room.Memory().Value() && count <= room.Pods().Value()
}

// keepsSpread reports whether the node's zone has no more of the pod's peers than any zone with a node.
func keepsSpread(pod *corev1.Pod, node *corev1.Node, nodes []*corev1.Node, pods []*corev1.Pod) bool {
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		return true
	}
	peers := map[string]int{}
	for _, n := range nodes {
		for _, other := range pods {
			if other.Spec.NodeName == n.Name && other.DeletionTimestamp == nil && other.Labels[labelApp] == pod.Labels[labelApp] {
				peers[n.Labels[corev1.LabelTopologyZone]]++
			}
		}
	}
	here := peers[node.Labels[corev1.LabelTopologyZone]]
	return !slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return peers[n.Labels[corev1.LabelTopologyZone]] < here })
}
