package ingest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Pod converts a pod as the API server stores it.
func Pod(pod *corev1.Pod) *model.Pod { return podWith(pod, seal(shapeOf(pod))) }

func podWith(pod *corev1.Pod, shape *model.Shape) *model.Pod {
	out := &model.Pod{
		Name: pod.Name, UID: pod.UID, Shape: shape,
		Unbound:     pod.Spec.NodeName == "",
		Terminating: pod.DeletionTimestamp != nil,
		Cost:        model.DisruptionCost(pod),
		Claims:      model.ClaimsOf(pod.Name, pod.Spec.Volumes),
	}
	if out.Unbound {
		_, out.Passes = taint.SplitPasses(pod.Spec.Tolerations)
	}
	surged := pod.Annotations[model.AnnotationSurged] != "" // Its successor exists already.
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case owner == nil:
		// Nothing recreates it, but as in Karpenter its node goes only if there would be room for it.
		out.Workload = !out.Terminating && !surged && pod.Annotations[corev1.MirrorPodAnnotationKey] == ""
	case owner.Kind == "Node": // A static pod.
	case owner.Kind == "DaemonSet":
		out.DaemonSet = owner.Name
	default:
		// Other owners create the successor as soon as the pod starts to
		// terminate; a StatefulSet waits until it is gone.
		out.Workload = (!out.Terminating || owner.Kind == "StatefulSet") && !surged
		out.Owner, out.Passable = model.Owner{Kind: owner.Kind, Name: owner.Name}, out.Unbound
		out.Movable = out.Workload && pod.Annotations[karpv1.AnnotationDoNotDisrupt] != "true"
	}
	return out
}

// Finished reports whether a pod has ended and holds no room.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Provisionable reports whether kube-scheduler has tried to place the pod and
// found no node, not even by preemption.
func Provisionable(pod *corev1.Pod) bool {
	return needsNode(pod) && Refused(pod)
}

// Queued reports whether a pod is in kube-scheduler's queue, with no verdict yet.
func Queued(pod *corev1.Pod) bool {
	return needsNode(pod) && len(pod.Status.Conditions) == 0 && pod.Spec.SchedulerName == corev1.DefaultSchedulerName
}

// Refused reports whether kube-scheduler's last word on the pod was that it fits nowhere.
func Refused(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
}

func needsNode(pod *corev1.Pod) bool {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node") {
		return false
	}
	return pod.Spec.NodeName == "" && pod.Status.NominatedNodeName == "" && len(pod.Spec.SchedulingGates) == 0 &&
		pod.DeletionTimestamp == nil && !Finished(pod)
}

// DaemonNode returns the node that a DaemonSet's pod is for, bound or not, and "" for any other pod.
func DaemonNode(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner == nil || owner.Kind != "DaemonSet" {
		return ""
	}
	if required := nodeAffinity(&pod.Spec).RequiredDuringSchedulingIgnoredDuringExecution; required != nil && pod.Spec.NodeName == "" {
		for _, term := range required.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return pod.Spec.NodeName
}
