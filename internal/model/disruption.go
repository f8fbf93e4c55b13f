package model

import (
	"encoding/json"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

const (
	// AnnotationDisruption holds the record, as JSON, of a claim whose node was chosen for removal.
	AnnotationDisruption = "tenon.sh/disruption"
	// AnnotationSurged is on a pod that has been released from its ReplicaSet, and holds "deployment/pod-template-hash".
	AnnotationSurged = "tenon.sh/surged"
)

// MoveOf returns the lead claim of the move that a claim's annotations record, or "".
func MoveOf(annotations map[string]string) string {
	var record struct{ Move struct{ Lead string } }
	if text, ok := annotations[AnnotationDisruption]; !ok || json.Unmarshal([]byte(text), &record) != nil {
		return ""
	}
	return record.Move.Lead
}

// DisruptionCost is how much evicting a pod matters, from -10 to 10. An ordinary pod costs 1.
func DisruptionCost(pod *corev1.Pod) float64 {
	cost := 1.0
	if text, ok := pod.Annotations[corev1.PodDeletionCost]; ok {
		if deletionCost, err := strconv.ParseInt(text, 10, 32); err == nil {
			cost += float64(deletionCost) / (1 << 27)
		}
	}
	if pod.Spec.Priority != nil {
		cost += float64(*pod.Spec.Priority) / (1 << 25)
	}
	return max(-10, min(cost, 10))
}
