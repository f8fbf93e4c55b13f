package lifecycle

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NameSome lists the first few names and counts the rest.
func NameSome(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// NamePods is NameSome for pods.
func NamePods(pods []*corev1.Pod) string {
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = podKey(pod)
	}
	return NameSome(names)
}

func spellTaints(taints []corev1.Taint) string {
	spelt := make([]string, len(taints))
	for i := range taints {
		spelt[i] = taints[i].ToString()
	}
	return strings.Join(spelt, ", ")
}

// lastWord returns a condition's message, to end a sentence with.
func lastWord(condition *metav1.Condition) string {
	if condition == nil || condition.Reason == ReasonAwaitingReconciliation {
		return ""
	}
	return ": " + condition.Message
}
