package eksctl

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"tenon.sh/tenon/internal/taint"
)

// readTaints reads a list of {key, value, effect}, or a map of key to "value:effect".
func readTaints(field value) []corev1.Taint {
	var taints []corev1.Taint
	if _, isMap := field.raw.(map[string]any); isMap {
		for _, key := range field.keys() {
			taints = append(taints, readMapTaint(key, field.member(key)))
		}
		return taints
	}
	for _, item := range field.items() {
		if _, isMap := item.raw.(map[string]any); !isMap {
			item.refuse("not a taint; write {key: KEY, value: VALUE, effect: NoSchedule}")
		}
		item.only("key", "value", "effect")
		key, value, effect := item.get("key"), item.get("value"), item.get("effect")
		t := corev1.Taint{Key: key.text(), Value: value.text(), Effect: corev1.TaintEffect(effect.text())}
		checkTaint(t, key, value, effect)
		taints = append(taints, t)
	}
	return taints
}

func readMapTaint(key string, entry value) corev1.Taint {
	text, _ := entry.raw.(string)
	value, effect, hasValue := strings.Cut(text, ":")
	if !hasValue {
		value, effect = "", text
	}
	t := corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
	if !validEffect(t.Effect) {
		entry.refuse(`not a value and an effect; write "VALUE:EFFECT", where the effect is NoSchedule, PreferNoSchedule or NoExecute`)
	}
	checkTaint(t, entry, entry, entry)
	return t
}

// checkTaint refuses an invalid taint at the place of the part that is wrong.
func checkTaint(t corev1.Taint, key, value, effect value) {
	switch {
	case len(validation.IsQualifiedName(t.Key)) > 0:
		key.refuse("%q is not a taint's key; write a name such as dedicated or example.com/gpu", t.Key)
	case len(validation.IsValidLabelValue(t.Value)) > 0:
		value.refuse("%q is not a taint's value; use up to 63 letters, digits, -, _ and ., with a letter or digit at each end", t.Value)
	case !validEffect(t.Effect):
		effect.refuse("%q is not an effect; write NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
	}
}

func validEffect(effect corev1.TaintEffect) bool {
	return taint.Valid(corev1.Taint{Key: "any", Effect: effect})
}
