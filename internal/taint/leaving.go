package taint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// IsLeaving reports whether a node's taints mark it as leaving, in any spelling.
func IsLeaving(onNode []corev1.Taint) bool { return slices.ContainsFunc(onNode, isDisrupted) }

// IsMarkedLeaving reports whether MarkLeaving has nothing left to do.
func IsMarkedLeaving(onNode []corev1.Taint) bool {
	return Has(onNode, Disrupted()) && !slices.ContainsFunc(onNode, isOldSpelling)
}

// MarkLeaving returns a node's taints with the disrupted taint among them, in
// place of any older spelling.
func MarkLeaving(onNode []corev1.Taint) []corev1.Taint {
	return with(without(onNode, isOldSpelling), Disrupted())
}

// ClearLeaving returns a node's taints without the disrupted taint, in any spelling.
func ClearLeaving(onNode []corev1.Taint) []corev1.Taint { return without(onNode, isDisrupted) }

// ToleratesLeaving reports whether a pod could be scheduled onto a node that is leaving.
func ToleratesLeaving(tolerations []corev1.Toleration) bool {
	return Tolerated(tolerations, Disrupted())
}

func isOldSpelling(t corev1.Taint) bool { return isDisrupted(t) && !Same(t, Disrupted()) }
