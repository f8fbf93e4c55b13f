package taint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// IsLeaving reports whether a node's taints mark it as leaving, in any spelling.
func IsLeaving(onNode []corev1.Taint) bool { return slices.ContainsFunc(onNode, isDisrupted) }

// MarkLeaving returns a node's taints with the disrupted taint among them.
func MarkLeaving(onNode []corev1.Taint) []corev1.Taint { return with(onNode, Disrupted()) }

// ClearLeaving returns a node's taints without the disrupted taint, in any spelling.
func ClearLeaving(onNode []corev1.Taint) []corev1.Taint { return without(onNode, isDisrupted) }
