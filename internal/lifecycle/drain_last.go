package lifecycle

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// AnnotationDrain, with the value "last", has a pod that tolerates the disrupted taint stopped after all others.
	AnnotationDrain = "tenon.sh/drain"
	// AnnotationLastPods on a Node lists the UIDs of those pods. Their successors
	// come straight back, and would be evicted for ever if they could not be told apart.
	AnnotationLastPods = "tenon.sh/last-pods"
)

func podDrainsLast(pod *corev1.Pod) bool {
	return pod.Annotations[AnnotationDrain] == "last" && podStays(pod)
}

// NoteLastPods lists the last pods on their node, if the step is about to stop the first of them. It reports whether it did.
func NoteLastPods(node *corev1.Node, step DrainStep) bool {
	begins := slices.ContainsFunc(step.Evict, podDrainsLast) ||
		slices.ContainsFunc(step.Delete, func(d PodDeletion) bool { return podDrainsLast(d.Pod) })
	if !begins || metav1.HasAnnotation(node.ObjectMeta, AnnotationLastPods) {
		return false
	}
	var uids []string
	for _, pod := range step.Remaining {
		if podDrainsLast(pod) {
			uids = append(uids, string(pod.UID))
		}
	}
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, AnnotationLastPods, strings.Join(uids, ","))
	return true
}

// WithoutLatecomers drops, in place, the successors of a node's last pods.
func WithoutLatecomers(node *corev1.Node, pods []corev1.Pod) []corev1.Pod {
	list, begun := node.Annotations[AnnotationLastPods]
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return begun && podDrainsLast(&pod) && !slices.Contains(strings.Split(list, ","), string(pod.UID))
	})
}
