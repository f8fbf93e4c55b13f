package taint

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// ForPlanning returns the taints that a pod must tolerate to be planned onto a
// node. Until the node is initialized, those that pass by themselves are looked
// through: a pod that waits them out must not buy a second node.
func (d Declared) ForPlanning(stage model.Stage, onNode []corev1.Taint) []corev1.Taint {
	// Any pod that is planned onto a reserved node is given a pass, or waits for the lift.
	onNode = ClearReserved(onNode)
	switch stage {
	case model.Launching:
		return d.Taints
	case model.Registered:
		return without(onNode, func(t corev1.Taint) bool { return d.KindOf(t).passes() })
	default:
		return onNode
	}
}

// OnNode returns the taints that repel pods from a node. A cordon counts from
// the moment it is set, before Kubernetes mirrors it as a taint.
func OnNode(node *corev1.Node) []corev1.Taint {
	if node.Spec.Unschedulable {
		return with(node.Spec.Taints, Cordon())
	}
	return node.Spec.Taints
}

// WhenReady returns the taints that will stay on a node that reports Ready. Kubernetes may mark a new node
// not-ready just after it became ready, and takes some seconds to correct that.
func WhenReady(onNode []corev1.Taint) []corev1.Taint {
	return without(onNode, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	})
}

// Tolerated reports whether one of the tolerations covers t.
func Tolerated(tolerations []corev1.Toleration, t corev1.Taint) bool {
	return slices.ContainsFunc(tolerations, func(toleration corev1.Toleration) bool {
		// An API server stores Gt and Lt tolerations only where they are switched on.
		return toleration.ToleratesTaint(logr.Discard(), &t, true)
	})
}

// DaemonSetTolerations are those that Kubernetes gives every DaemonSet pod.
func DaemonSetTolerations(hostNetwork bool) []corev1.Toleration {
	tolerate := func(key string, effect corev1.TaintEffect) corev1.Toleration {
		return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
	}
	tolerations := []corev1.Toleration{
		tolerate(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute),
		tolerate(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute),
		tolerate(corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule),
		tolerate(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule),
		tolerate(corev1.TaintNodePIDPressure, corev1.TaintEffectNoSchedule),
		tolerate(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule),
	}
	if hostNetwork {
		tolerations = append(tolerations, tolerate(corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule))
	}
	return tolerations
}
