package bootstrap

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// kubeletLabels returns the labels to register with. The kubelet brings every
// taint, so registration is told not to put back one that an agent has removed.
func kubeletLabels(labels map[string]string) map[string]string {
	allowed := map[string]string{}
	for key, value := range labels {
		if KubeletMaySet(key) && !marksProgress(key) {
			allowed[key] = value
		}
	}
	allowed[karpv1.LabelDoNotSyncTaints] = "true"
	return allowed
}

// KubeletMaySet reports whether a kubelet may label its own node with the key. With any other it refuses to start.
func KubeletMaySet(key string) bool {
	domain, _, qualified := strings.Cut(key, "/")
	within := func(parent string) bool {
		return qualified && (domain == parent || strings.HasSuffix(domain, "."+parent))
	}
	if !within("kubernetes.io") && !within("k8s.io") {
		return true
	}
	return within(corev1.LabelNamespaceSuffixKubelet) || within(corev1.LabelNamespaceSuffixNode) || slices.Contains([]string{
		corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelTopologyZone,
		corev1.LabelTopologyRegion, corev1.LabelInstanceTypeStable,
	}, model.CanonicalLabel(key))
}

const forgedLabel = "is Tenon's to set, and would pass a node off as ready before it is; remove it"

// marksProgress reports whether a label records a step of a node's start.
func marksProgress(key string) bool {
	return key == karpv1.LabelRegistered || key == karpv1.LabelInitialized
}

func checkNodeLabel(key, value string) error {
	if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
		return fmt.Errorf("%q is not a valid label: %s", key+"="+value, problems[0])
	}
	if marksProgress(key) {
		return fmt.Errorf("the label %s %s", key, forgedLabel)
	}
	if !KubeletMaySet(key) {
		return fmt.Errorf("a kubelet refuses to start with the label %s; set it in the NodePool's spec.template.metadata.labels instead", key)
	}
	return nil
}
