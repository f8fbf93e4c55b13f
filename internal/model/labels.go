package model

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
)

// LabelAliases maps older spellings of node labels to the present ones.
func LabelAliases() map[string]string {
	return map[string]string{
		corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
		corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
		corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
		"beta.kubernetes.io/arch":           corev1.LabelArchStable,
		"beta.kubernetes.io/os":             corev1.LabelOSStable,
		"topology.ebs.csi.aws.com/zone":     corev1.LabelTopologyZone,
	}
}

// CanonicalLabel returns the present spelling of a node label's key.
func CanonicalLabel(key string) string {
	if canonical, ok := LabelAliases()[key]; ok {
		return canonical
	}
	return key
}

// CanonicalLabels returns labels in which an old spelling also answers under the present one. It copies them only to add one.
func CanonicalLabels(labels map[string]string) map[string]string {
	for alias, key := range LabelAliases() {
		value, aliased := labels[alias]
		if _, present := labels[key]; aliased && !present {
			labels = maps.Clone(labels)
			labels[key] = value
		}
	}
	return labels
}
