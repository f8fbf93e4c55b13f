// Package taint knows, for any taint on any node, who put it there, who
// removes it, and whether planning should look through it. Everything else
// asks here and keeps no list of its own.
//
// Taints are told apart by key and effect; values are never compared, because
// bootstrap tools spell an empty value in several ways.
package taint

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

const (
	keyCloudUninitialized = "node.cloudprovider.kubernetes.io/uninitialized"
	prefixKubernetes      = "node.kubernetes.io/"
	prefixReadiness       = "readiness.k8s.io/"

	// Karpenter's earlier spellings of the disrupted taint.
	keyDisrupting = "karpenter.sh/disrupting"
	keyDisruption = "karpenter.sh/disruption"
)

// Unregistered keeps every pod off a node until its labels and taints are in place.
func Unregistered() corev1.Taint {
	return corev1.Taint{Key: karpv1.TaintKeyUnregistered, Effect: corev1.TaintEffectNoExecute}
}

// Disrupted marks a node that is leaving.
func Disrupted() corev1.Taint {
	return corev1.Taint{Key: karpv1.TaintKeyDisrupted, Effect: corev1.TaintEffectNoSchedule}
}

// Cordon is how a person's `kubectl cordon` repels pods.
func Cordon() corev1.Taint {
	return corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
}

// Kind groups taints that have the same owner and lifetime.
type Kind int

// The kinds, each with who adds it and who removes it.
const (
	KindUndeclared   Kind = iota // some agent or person; the same
	KindUnregistered             // the kubelet; Tenon, at registration
	KindStartup                  // the kubelet, or Tenon once at registration; their agent
	KindEphemeral                // Kubernetes; Kubernetes
	KindReserved                 // Tenon, at registration; Tenon, once the planned pods have landed
	KindDisrupted                // Tenon; Tenon on roll-back, else it goes with the node
	KindPool                     // the kubelet, or Tenon at registration; nobody
	KindCordon                   // people; people, never Tenon
	KindCondition                // Kubernetes, for pressure and other trouble; Kubernetes
)

// passes reports whether a healthy node loses the taint by itself while starting.
func (k Kind) passes() bool {
	return k == KindUnregistered || k == KindStartup || k == KindEphemeral
}

// Declared are the taints that a pool or a claim asks for.
type Declared struct {
	Taints        []corev1.Taint
	StartupTaints []corev1.Taint

	startupPrefixes []string
}

// DeclaredBy returns the taints that a claim asks for.
func DeclaredBy(claim *karpv1.NodeClaim) Declared {
	return Declared{Taints: claim.Spec.Taints, StartupTaints: claim.Spec.StartupTaints}
}

// KindOf classifies a taint found on a node that was launched with d.
func (d Declared) KindOf(t corev1.Taint) Kind {
	switch {
	case Same(t, Unregistered()):
		return KindUnregistered
	case isReserved(t):
		return KindReserved
	case isDisrupted(t):
		return KindDisrupted
	case Same(t, Cordon()):
		return KindCordon
	case Has(d.Taints, t):
		return KindPool
	case Has(d.StartupTaints, t):
		return KindStartup
	case isEphemeral(t):
		return KindEphemeral
	case strings.HasPrefix(t.Key, prefixKubernetes) && !isKnownStartup(t.Key):
		return KindCondition
	case d.isStartup(t.Key):
		return KindStartup
	default:
		return KindUndeclared
	}
}

func isDisrupted(t corev1.Taint) bool {
	return Same(t, Disrupted()) || t.Key == keyDisrupting || t.Key == keyDisruption && t.Value == "disrupting"
}

func isEphemeral(t corev1.Taint) bool {
	switch t.Key {
	case corev1.TaintNodeNotReady:
		return t.Effect != corev1.TaintEffectPreferNoSchedule
	case corev1.TaintNodeUnreachable, keyCloudUninitialized:
		return t.Effect == corev1.TaintEffectNoSchedule
	default:
		return strings.HasPrefix(t.Key, prefixReadiness)
	}
}

// Same reports whether a node could hold only one of the two taints.
func Same(a, b corev1.Taint) bool { return a.Key == b.Key && a.Effect == b.Effect }

// Has reports whether taints holds one with t's key and effect.
func Has(taints []corev1.Taint, t corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(other corev1.Taint) bool { return Same(other, t) })
}

// without returns a copy of taints less those that drop picks.
func without(taints []corev1.Taint, drop func(corev1.Taint) bool) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), drop)
}

// with returns a copy of taints plus those of extra that it lacks.
func with(taints []corev1.Taint, extra ...corev1.Taint) []corev1.Taint {
	taints = slices.Clone(taints)
	for _, t := range extra {
		if !Has(taints, t) {
			taints = append(taints, t)
		}
	}
	return taints
}
