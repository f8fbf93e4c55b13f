package deviceplugin

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/taint"
)

// Tolerations returns the two built-in tolerations and one for each other taint
// of the groups, sorted. Each of the latter names a value and an effect, so that
// it opens no node with a different taint.
func Tolerations(groups []Group) []corev1.Toleration {
	builtIn := []corev1.Toleration{
		{Key: "CriticalAddonsOnly", Operator: corev1.TolerationOpExists},
		{Key: nvidiaGPU, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	}
	tolerations := slices.Clone(builtIn)
	for _, group := range groups {
		for _, t := range group.Taints {
			if !taint.Tolerated(builtIn, t) {
				tolerations = append(tolerations, corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpEqual, Value: t.Value, Effect: t.Effect})
			}
		}
	}
	slices.SortFunc(tolerations, func(a, b corev1.Toleration) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Effect, b.Effect))
	})
	return slices.Compact(tolerations)
}
