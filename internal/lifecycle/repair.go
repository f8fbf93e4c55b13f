package lifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
)

// How long a node may be unhealthy before it is replaced by force.
const (
	repairAfter            = 30 * time.Minute
	repairAcceleratorAfter = 10 * time.Minute
	repairKWOKAfter        = 10 * time.Minute
)

// RepairAt returns when a node is to be replaced, if it is unhealthy.
func RepairAt(node *corev1.Node) (at time.Time, unhealthy bool) {
	for _, c := range node.Status.Conditions {
		if patience := patienceWith(c); patience > 0 {
			if node.Labels[kwokv1alpha1.LabelNodeClass] != "" {
				patience = repairKWOKAfter
			}
			at, unhealthy = Earliest(at, c.LastTransitionTime.Add(patience)), true
		}
	}
	return at, unhealthy
}

// patienceWith is 0 for a condition that is no fault. All but Ready are set by the EKS node monitoring agent.
func patienceWith(c corev1.NodeCondition) time.Duration {
	switch failed := c.Status == corev1.ConditionFalse; {
	case c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue:
		return repairAfter
	case failed && c.Type == "AcceleratedHardwareReady":
		return repairAcceleratorAfter
	case failed && slices.Contains([]corev1.NodeConditionType{"StorageReady", "NetworkingReady", "KernelReady", "ContainerRuntimeReady"}, c.Type):
		return repairAfter
	default:
		return 0
	}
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

// NodeIsReady reports whether a node's Ready condition is True.
func NodeIsReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
