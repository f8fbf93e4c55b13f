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

// AfterRevival returns the taints of a registered node on which the unregistered
// taint has come back, as when another writer stores a stale list. That list may
// lack the pool's taints too. Startup taints are never added a second time.
func (d Declared) AfterRevival(onNode []corev1.Taint, sync bool) []corev1.Taint {
	return Declared{Taints: d.Taints}.AtRegistration(onNode, sync)
}

// IsUnregistered reports whether a node has the unregistered taint, with any value.
func IsUnregistered(onNode []corev1.Taint) bool { return Has(onNode, Unregistered()) }

// MarkUnregistered returns a node's taints with the unregistered taint among them.
func MarkUnregistered(onNode []corev1.Taint) []corev1.Taint { return with(onNode, Unregistered()) }
