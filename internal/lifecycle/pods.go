package lifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	return slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.APIVersion == apiVersion && owner.Kind == kind
	})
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

// podMovable reports whether a drain would leave the pod's work in need of another node.
func podMovable(pod *corev1.Pod) bool {
	if podFinished(pod) || podStatic(pod) || podOfDaemonSet(pod) {
		return false
	}
	// A StatefulSet makes the successor only once the old pod is gone.
	return pod.DeletionTimestamp == nil || podOwnedBy(pod, "apps/v1", "StatefulSet")
}

// podUnevicted reports whether a pod stops only with its node.
func podUnevicted(pod *corev1.Pod) bool { return podStays(pod) && !podDrainsLast(pod) }

// RunsWorkload reports whether removing a node would leave any of its pods in need of another.
func RunsWorkload(pods []corev1.Pod) bool {
	for i := range pods {
		if podMovable(&pods[i]) {
			return true
		}
	}
	return false
}
