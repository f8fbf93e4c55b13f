package model

import (
	"encoding/json"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

const (
	// AnnotationDisruption holds the record, as JSON, of a claim whose node was chosen for removal.
	AnnotationDisruption = "tenon.sh/disruption"
	// AnnotationSurged is on a pod that has been released from its ReplicaSet, and holds "deployment/pod-template-hash".
	AnnotationSurged = "tenon.sh/surged"
)

// ReasonScaledDown is why a node of a static pool goes that is one too many.
const ReasonScaledDown = "ScaledDown"

// MoveOf returns the lead claim of the move that a claim's annotations record, or "".
func MoveOf(annotations map[string]string) string { return recordIn(annotations).Move.Lead }

// Consolidates reports whether a claim's annotations record a removal for the sake of a saving.
func Consolidates(annotations map[string]string) bool {
	return recordIn(annotations).Reason == karpv1.DisruptionReasonUnderutilized
}

// recordGist is as much of a record as planning reads. Package lifecycle has the whole.
type recordGist struct {
	Reason karpv1.DisruptionReason
	Move   struct{ Lead string }
}

func recordIn(annotations map[string]string) (gist recordGist) {
	if text, ok := annotations[AnnotationDisruption]; !ok || json.Unmarshal([]byte(text), &gist) != nil {
		return recordGist{}
	}
	return gist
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
