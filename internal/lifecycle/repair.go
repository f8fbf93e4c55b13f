package lifecycle

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// repairAfter is how long a node may be not Ready before it is replaced by force.
const repairAfter = 30 * time.Minute

// RepairAt returns when a node is to be replaced, if it is not Ready.
func RepairAt(node *corev1.Node) (at time.Time, unhealthy bool) {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return c.LastTransitionTime.Add(repairAfter), true
		}
	}
	return time.Time{}, false
}

// TooManyToRepair reports whether over a fifth of the nodes, rounded up, are unhealthy. The fault is then unlikely to be theirs.
func TooManyToRepair(nodes []corev1.Node) bool {
	unhealthy := 0
	for i := range nodes {
		if _, ok := RepairAt(&nodes[i]); ok {
			unhealthy++
		}
	}
	return unhealthy > (len(nodes)+4)/5
}
