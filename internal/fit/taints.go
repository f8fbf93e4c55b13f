package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// repelledBy returns the first taint that keeps a pod off. PreferNoSchedule
// does so only while the pod is picky.
func repelledBy(taints []corev1.Taint, tolerations []corev1.Toleration, picky bool) (corev1.Taint, bool) {
	for _, t := range taints {
		if (picky || t.Effect != corev1.TaintEffectPreferNoSchedule) && !taint.Tolerated(tolerations, t) {
			return t, true
		}
	}
	return corev1.Taint{}, false
}

// tolerating returns the offers of the pools whose taints let a pod in.
// Startup taints are not among those: pods wait them out.
func (m *Market) tolerating(tolerations []corev1.Toleration, picky bool) Set {
	offers := m.none()
	for _, pool := range m.Pools {
		if _, repelled := repelledBy(pool.Taints, tolerations, picky); !repelled {
			offers.include(m.byPool[pool])
		}
	}
	return offers
}

func anySoftTaint(snapshot *model.Snapshot) bool {
	soft := func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule }
	return slices.ContainsFunc(snapshot.Pools, func(pool *model.Pool) bool { return slices.ContainsFunc(pool.Taints, soft) }) ||
		slices.ContainsFunc(snapshot.Nodes, func(node *model.Node) bool { return slices.ContainsFunc(node.Taints, soft) })
}
