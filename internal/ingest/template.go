package ingest

import (
	"maps"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// DaemonSet converts a DaemonSet. The requests of its newest pod, if it has
// one, show what LimitRanges and webhooks add to the template.
func DaemonSet(set *appsv1.DaemonSet, newestPod model.Resources) model.DaemonSet {
	shape := shapeOf(podFrom(set.Namespace, &set.Spec.Template))
	shape.Tolerations = slices.Concat(shape.Tolerations, taint.DaemonSetTolerations(set.Spec.Template.Spec.HostNetwork))
	for name, amount := range newestPod {
		shape.Requests[name] = max(shape.Requests[name], amount)
	}
	return model.DaemonSet{Name: set.Name, Shape: seal(shape), DevicePlugin: mountsDevicePlugins(&set.Spec.Template.Spec)}
}

// mountsDevicePlugins looks for the directory in which every device plugin registers with the kubelet.
func mountsDevicePlugins(spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(spec.Volumes, func(volume corev1.Volume) bool {
		return volume.HostPath != nil && path.Base(volume.HostPath.Path) == "device-plugins"
	})
}

// TemplateShape is the shape of the pods that a template makes.
func TemplateShape(namespace string, template *corev1.PodTemplateSpec) *model.Shape {
	return seal(shapeOf(podFrom(namespace, template)))
}

// workloadPods returns the pods that a workload lacks, and the claims that would be made for them.
func workloadPods(workload Workload) (pods []model.Pod, claims []*corev1.PersistentVolumeClaim) {
	shape, volumes := TemplateShape(workload.Namespace, workload.Template), workload.Template.Spec.Volumes
	pods = make([]model.Pod, len(workload.PodNames))
	for i, name := range workload.PodNames {
		pods[i] = model.Pod{Name: name, Shape: shape, Owner: workload.Owner, Movable: true, Workload: true, Cost: 1, Claims: model.ClaimsOf(name, volumes)}
		for _, template := range workload.ClaimTemplates {
			pods[i].Claims = append(pods[i].Claims, template.Name+"-"+name)
		}
		claims = append(claims, claimsToCome(workload.Namespace, name, volumes, workload.ClaimTemplates)...)
	}
	return pods, claims
}

func podFrom(namespace string, template *corev1.PodTemplateSpec) *corev1.Pod {
	return withDefaults(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: template.Labels}, Spec: template.Spec})
}

// withDefaults returns a pod as the API server would store it: a limit stands
// in for a missing request.
func withDefaults(original *corev1.Pod) *corev1.Pod {
	pod := *original
	requested := map[corev1.ResourceName]bool{}
	for _, containers := range []*[]corev1.Container{&pod.Spec.InitContainers, &pod.Spec.Containers} {
		*containers = slices.Clone(*containers)
		for i := range *containers {
			resources := &(*containers)[i].Resources
			resources.Requests = requestsOrLimits(*resources)
			for name := range resources.Requests {
				requested[name] = true
			}
		}
	}
	if whole := pod.Spec.Resources; whole != nil {
		// At pod level a limit stands in only where no container asks for the resource.
		limits := maps.Clone(whole.Limits)
		maps.DeleteFunc(limits, func(name corev1.ResourceName, _ resource.Quantity) bool { return requested[name] })
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: requestsOrLimits(corev1.ResourceRequirements{Requests: whole.Requests, Limits: limits})}
	}
	return &pod
}

func requestsOrLimits(resources corev1.ResourceRequirements) corev1.ResourceList {
	if len(resources.Limits) == 0 {
		return resources.Requests
	}
	requests := maps.Clone(resources.Limits)
	maps.Copy(requests, resources.Requests)
	return requests
}
