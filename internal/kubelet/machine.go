package kubelet

import (
	"strconv"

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
