package lifecycle

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/taint"
)

// stuckAfter is how long past its deletion timestamp a pod is still waited for.
// By then its kubelet is gone or a finalizer holds it, and waiting helps nobody.
const stuckAfter = time.Minute

func podFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// podLive reports whether a pod has neither finished nor been told to stop.
func podLive(pod *corev1.Pod) bool { return !podFinished(pod) && pod.DeletionTimestamp == nil }

func podStuck(pod *corev1.Pod, now time.Time) bool {
	return pod.DeletionTimestamp != nil && now.Sub(pod.DeletionTimestamp.Time) > stuckAfter
}

func podOwnedBy(pod *corev1.Pod, apiVersion, kind string) bool {
	for _, owner := range pod.OwnerReferences {
		if owner.APIVersion == apiVersion && owner.Kind == kind {
			return true
		}
	}
	return false
}

func podOfDaemonSet(pod *corev1.Pod) bool { return podOwnedBy(pod, "apps/v1", "DaemonSet") }

func podStatic(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror || podOwnedBy(pod, "v1", "Node")
}

// podStays reports whether evicting the pod is pointless: it, or its successor,
// could come straight back to the node.
func podStays(pod *corev1.Pod) bool {
	return podStatic(pod) || taint.ToleratesLeaving(pod.Spec.Tolerations)
}

func podReady(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}

func podKey(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// Earliest returns the first of the times that are not zero, or else zero.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
