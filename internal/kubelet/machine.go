package kubelet

import (
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tenon.sh/tenon/internal/model"
)

// Equip gives a simulated Node the resources of its type. GPUs that need a device plugin appear once one runs there.
func Equip(node *corev1.Node, t *model.InstanceType) {
	node.Status.Capacity, node.Status.Allocatable = t.Capacity.List(), t.Allocatable.List()
	if gpus := t.Capacity[model.ResourceNVIDIAGPU]; gpus > 0 && !t.BundledGPUPlugin {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, model.AnnotationSimulatedGPUs, strconv.FormatInt(gpus, 10))
		delete(node.Status.Capacity, model.ResourceNVIDIAGPU)
		delete(node.Status.Allocatable, model.ResourceNVIDIAGPU)
	}
}

// MarkStarting gives a Node that is about to be created the condition that a real kubelet registers with.
// Kubernetes takes the not-ready taint off a Node with no conditions, which would let pods slip in.
func MarkStarting(node *corev1.Node, now time.Time) {
	node.Status.Conditions = []corev1.NodeCondition{{
		Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady",
		LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
	}}
}
