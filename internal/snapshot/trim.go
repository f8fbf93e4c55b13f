package snapshot

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/model"
)

// Trim drops what no decision reads. It names what it keeps of a pod, so that a field of some later Kubernetes cannot leak.
// A class's user data stays.
func Trim(object client.Object) {
	object.SetManagedFields(nil)
	object.SetAnnotations(keptAnnotations(object.GetAnnotations()))
	switch o := object.(type) {
	case *corev1.Pod:
		o.Spec, o.Status = trimSpec(&o.Spec), trimStatus(&o.Status, &o.Spec)
	case *appsv1.Deployment:
		trimTemplate(&o.Spec.Template)
	case *appsv1.ReplicaSet:
		trimTemplate(&o.Spec.Template)
	case *appsv1.DaemonSet:
		trimTemplate(&o.Spec.Template)
	case *batchv1.Job:
		trimTemplate(&o.Spec.Template)
	case *appsv1.StatefulSet:
		trimTemplate(&o.Spec.Template)
		for i := range o.Spec.VolumeClaimTemplates {
			Trim(&o.Spec.VolumeClaimTemplates[i])
		}
	case *corev1.PodTemplate:
		trimTemplate(&o.Template)
	case *corev1.Service:
		o.Spec, o.Status = corev1.ServiceSpec{Selector: o.Spec.Selector}, corev1.ServiceStatus{}
	case *corev1.ReplicationController:
		o.Spec.Template = nil
	case *resourcev1.DeviceClass:
		o.Spec.Config = nil
	case *resourcev1.ResourceClaimTemplate:
		o.Spec.ObjectMeta, o.Spec.Spec.Devices.Config = metav1.ObjectMeta{}, nil
	case *resourcev1.ResourceClaim:
		o.Spec.Devices.Config, o.Status.Devices = nil, nil
		if o.Status.Allocation != nil {
			o.Status.Allocation.Devices.Config = nil
		}
	case *corev1.Node:
		o.Status = corev1.NodeStatus{Capacity: o.Status.Capacity, Allocatable: o.Status.Allocatable, Conditions: o.Status.Conditions}
	case *corev1.PersistentVolume:
		o.Spec.FlexVolume, o.Spec.MountOptions = nil, nil
		if csi := o.Spec.CSI; csi != nil {
			o.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: csi.Driver}
		}
	case *storagev1.StorageClass:
		o.Parameters, o.MountOptions = nil, nil
	}
}

func keptAnnotations(annotations map[string]string) map[string]string {
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !isKept(key) })
	if len(annotations) == 0 {
		return nil
	}
	return annotations
}

func isKept(annotation string) bool {
	switch annotation {
	case model.AnnotationLaunchAttempt:
		return false
	case corev1.PodDeletionCost, corev1.MirrorPodAnnotationKey, resourcev1.PodResourceClaimAnnotation, "vpaUpdates":
		return true
	}
	prefixes := []string{
		"karpenter.sh/", "karpenter.k8s.aws/", "tenon.sh/",
		"pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/", "storageclass.kubernetes.io/",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(annotation, prefix) })
}

func trimTemplate(template *corev1.PodTemplateSpec) {
	template.ObjectMeta = metav1.ObjectMeta{Labels: template.Labels, Annotations: keptAnnotations(template.Annotations)}
	template.Spec = trimSpec(&template.Spec)
}

func trimSpec(s *corev1.PodSpec) corev1.PodSpec {
	return corev1.PodSpec{
		InitContainers: trimContainers(s.InitContainers), Containers: trimContainers(s.Containers), Volumes: trimVolumes(s.Volumes),
		Resources: s.Resources, Overhead: s.Overhead, ResourceClaims: s.ResourceClaims, HostNetwork: s.HostNetwork,
		NodeName: s.NodeName, NodeSelector: s.NodeSelector, Affinity: s.Affinity, Tolerations: s.Tolerations, TopologySpreadConstraints: s.TopologySpreadConstraints,
		Priority: s.Priority, PriorityClassName: s.PriorityClassName, SchedulerName: s.SchedulerName, SchedulingGates: s.SchedulingGates,
		RestartPolicy: s.RestartPolicy, TerminationGracePeriodSeconds: s.TerminationGracePeriodSeconds,
	}
}

func trimContainers(containers []corev1.Container) (trimmed []corev1.Container) {
	for _, c := range containers {
		kept := corev1.Container{Name: c.Name, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy}
		// The plugin is known by its command or image, and both go.
		if deviceplugin.IsPlugin(&corev1.PodSpec{Containers: []corev1.Container{c}}) {
			kept.Image = "nvidia-device-plugin"
		}
		trimmed = append(trimmed, kept)
	}
	return trimmed
}

func trimVolumes(volumes []corev1.Volume) (trimmed []corev1.Volume) {
	for _, v := range volumes {
		kept := corev1.VolumeSource{PersistentVolumeClaim: v.PersistentVolumeClaim, HostPath: v.HostPath}
		if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
			kept.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: v.Ephemeral.VolumeClaimTemplate.Spec}}
		}
		if kept != (corev1.VolumeSource{}) {
			trimmed = append(trimmed, corev1.Volume{Name: v.Name, VolumeSource: kept})
		}
	}
	return trimmed
}

func trimStatus(s *corev1.PodStatus, spec *corev1.PodSpec) corev1.PodStatus {
	trimmed := corev1.PodStatus{
		Phase: s.Phase, StartTime: s.StartTime, NominatedNodeName: s.NominatedNodeName,
	}
	if resizing(s.InitContainerStatuses, spec.InitContainers) || resizing(s.ContainerStatuses, spec.Containers) || spec.Resources != nil ||
		slices.ContainsFunc(s.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodResizePending }) {
		trimmed.Resources, trimmed.AllocatedResources = s.Resources, s.AllocatedResources
		trimmed.InitContainerStatuses, trimmed.ContainerStatuses = trimStatuses(s.InitContainerStatuses), trimStatuses(s.ContainerStatuses)
	}
	for _, c := range s.Conditions {
		if c.Type == corev1.PodScheduled || c.Type == corev1.PodReady || c.Type == corev1.PodResizePending {
			trimmed.Conditions = append(trimmed.Conditions, corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason, LastTransitionTime: c.LastTransitionTime})
		}
	}
	return trimmed
}

// resizing reports whether some container holds other resources than it asks for.
func resizing(statuses []corev1.ContainerStatus, containers []corev1.Container) bool {
	return slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool {
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == s.Name })
		differs := func(held corev1.ResourceList) bool {
			return len(held) > 0 && (i < 0 || !maps.EqualFunc(held, containers[i].Resources.Requests, resource.Quantity.Equal))
		}
		return differs(s.AllocatedResources) || s.Resources != nil && differs(s.Resources.Requests)
	})
}

// trimStatuses keeps what a resized container holds.
func trimStatuses(statuses []corev1.ContainerStatus) (trimmed []corev1.ContainerStatus) {
	for _, s := range statuses {
		if s.Resources != nil || s.AllocatedResources != nil {
			trimmed = append(trimmed, corev1.ContainerStatus{Name: s.Name, Resources: s.Resources, AllocatedResources: s.AllocatedResources})
		}
	}
	return trimmed
}
