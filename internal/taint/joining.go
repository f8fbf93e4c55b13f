package taint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// AtBoot returns the taints that the kubelet should register its node with.
func (d Declared) AtBoot() []corev1.Taint {
	return with(nil, slices.Concat(d.Taints, d.StartupTaints, []corev1.Taint{Unregistered()})...)
}

// AtRegistration returns a node's taints after its one registration write.
// With sync, the declared taints that it lacks are added. Without, the kubelet
// brought them, and a missing startup taint is one that its agent has removed.
func (d Declared) AtRegistration(onNode []corev1.Taint, sync bool) []corev1.Taint {
	if sync {
		onNode = with(onNode, slices.Concat(d.Taints, d.StartupTaints)...)
	}
	return without(onNode, func(t corev1.Taint) bool { return d.KindOf(t) == KindUnregistered })
}

// OfKind returns the taints on a node that are of the given kind.
func (d Declared) OfKind(onNode []corev1.Taint, kind Kind) []corev1.Taint {
	return without(onNode, func(t corev1.Taint) bool { return d.KindOf(t) != kind })
}
