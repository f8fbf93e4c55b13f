package kubelet

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/tools/cache"

	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/model"
)

// advertiseGPUs reports a Node's GPUs while a device plugin runs on it. As on a real node, the capacity outlasts the plugin.
func (k *kubelet) advertiseGPUs(node *corev1.Node) {
	text, ok := node.Annotations[model.AnnotationSimulatedGPUs]
	if !ok {
		return
	}
	count, err := strconv.ParseInt(text, 10, 64)
	if err != nil || count < 0 {
		k.log.Warn("ignoring an annotation that is not a count such as 4",
			"object", node.Name, "annotation", model.AnnotationSimulatedGPUs, "value", text)
		return
	}
	status := &node.Status
	if k.runsDevicePlugin(node) {
		status.Capacity, status.Allocatable = withGPUs(status.Capacity, count), withGPUs(status.Allocatable, count)
	} else if _, advertised := status.Allocatable[model.ResourceNVIDIAGPU]; advertised {
		status.Allocatable = withGPUs(status.Allocatable, 0)
	}
}

func withGPUs(list corev1.ResourceList, count int64) corev1.ResourceList {
	out := corev1.ResourceList{}
	maps.Copy(out, list)
	out[model.ResourceNVIDIAGPU] = *resource.NewQuantity(count, resource.DecimalSI)
	return out
}

func (k *kubelet) runsDevicePlugin(node *corev1.Node) bool {
	bound, _ := k.podIndex.ByIndex(podsByNode, node.Name) // fails only for an unknown index
	return slices.ContainsFunc(bound, func(object any) bool {
		pod := object.(*corev1.Pod)
		return pod.Status.Phase == corev1.PodRunning && deviceplugin.IsPlugin(&pod.Spec)
	})
}

// noticeDevicePlugin has a Node looked at again when a device plugin on it changes or goes.
func (k *kubelet) noticeDevicePlugin(pod *corev1.Pod) {
	if deviceplugin.IsPlugin(&pod.Spec) {
		k.nodeQueue.Add(cache.ObjectName{Name: pod.Spec.NodeName})
	}
}
