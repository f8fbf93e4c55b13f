package taint

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Valid reports whether a Node could have the taint.
func Valid(t corev1.Taint) bool {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	return slices.Contains(effects, t.Effect) && len(validation.IsQualifiedName(t.Key))+len(validation.IsValidLabelValue(t.Value)) == 0
}

// Parse reads key[=value]:Effect.
func Parse(text string) (corev1.Taint, error) {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	t := corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
	if !Valid(t) {
		return corev1.Taint{}, fmt.Errorf("%q is not a taint such as example.com/key=value:NoSchedule", text)
	}
	return t, nil
}

// ParseList reads the value of the kubelet's --register-with-taints.
func ParseList(text string) ([]corev1.Taint, error) {
	if text == "" {
		return nil, nil
	}
	var taints []corev1.Taint
	for item := range strings.SplitSeq(text, ",") {
		t, err := Parse(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		if Has(taints, t) {
			return nil, fmt.Errorf("%s:%s is listed twice", t.Key, t.Effect)
		}
		taints = append(taints, t)
	}
	return taints, nil
}
