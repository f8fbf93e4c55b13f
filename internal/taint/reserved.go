package taint

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// KeyReserved keeps a new node for the pods that were planned there. Its value is the claim's name.
const KeyReserved = "tenon.sh/reserved"

// Reserved is the taint of a claim's reservation.
func Reserved(claim string) corev1.Taint {
	return corev1.Taint{Key: KeyReserved, Value: claim, Effect: corev1.TaintEffectNoSchedule}
}

// Pass is the toleration that lets a pod onto one claim's reserved node.
func Pass(claim string) corev1.Toleration {
	return corev1.Toleration{Key: KeyReserved, Operator: corev1.TolerationOpEqual, Value: claim, Effect: corev1.TaintEffectNoSchedule}
}

// SplitPasses parts a pod's tolerations into its own and the claims that it has passes for, oldest first.
func SplitPasses(tolerations []corev1.Toleration) (own []corev1.Toleration, claims []string) {
	isPass := func(t corev1.Toleration) bool { return t == Pass(t.Value) }
	if !slices.ContainsFunc(tolerations, isPass) {
		return tolerations, nil
	}
	for _, t := range tolerations {
		if isPass(t) {
			claims = append(claims, t.Value)
		} else {
			own = append(own, t)
		}
	}
	return own, claims
}

func isReserved(t corev1.Taint) bool { return t.Key == KeyReserved }

// IsReserved reports whether a node's taints hold a reservation.
func IsReserved(onNode []corev1.Taint) bool { return slices.ContainsFunc(onNode, isReserved) }

// MarkReserved returns a node's taints with a claim's reservation among them.
func MarkReserved(onNode []corev1.Taint, claim string) []corev1.Taint {
	return with(onNode, Reserved(claim))
}

// ClearReserved returns a node's taints without a reservation.
func ClearReserved(onNode []corev1.Taint) []corev1.Taint { return without(onNode, isReserved) }

// NeededAtStart reports whether a DaemonSet with these tolerations is one that
// a node's start may wait for: it is made to run while the node is not ready,
// or under a startup taint.
func (d Declared) NeededAtStart(tolerations []corev1.Toleration) bool {
	notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	return Tolerated(tolerations, notReady) ||
		slices.ContainsFunc(d.StartupTaints, func(t corev1.Taint) bool { return Tolerated(tolerations, t) }) ||
		slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
			// Kubernetes gives its own keys to DaemonSets that never asked for them.
			return d.isStartup(t.Key) && !strings.HasPrefix(t.Key, prefixKubernetes)
		})
}
