package ingest

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tenon.sh/tenon/internal/model"
)

// replicas converts many pods. Comparing a pod with the last of its owner's is ten times cheaper than working out its shape.
type replicas map[types.UID]replica

type replica struct {
	pod   *corev1.Pod
	shape *model.Shape
}

func (r replicas) convert(pod *corev1.Pod) *model.Pod {
	var owner types.UID
	if reference := metav1.GetControllerOfNoCopy(pod); reference != nil {
		owner = reference.UID
	}
	last, known := r[owner]
	if !known || !sameShape(last.pod, pod) {
		last = replica{pod, seal(shapeOf(withDefaults(pod)))}
		r[owner] = last
	}
	return podWith(pod, last.shape)
}

// sameShape must compare all that shapeOf reads.
func sameShape(a, b *corev1.Pod) bool {
	x, y := &a.Spec, &b.Spec
	return a.Namespace == b.Namespace && maps.Equal(a.Labels, b.Labels) && maps.Equal(x.NodeSelector, y.NodeSelector) &&
		x.HostNetwork == y.HostNetwork && sameItems(x.ResourceClaims, y.ResourceClaims) && sameAmounts(x.Overhead, y.Overhead) &&
		sameContainers(x.Containers, y.Containers) && sameContainers(x.InitContainers, y.InitContainers) &&
		samePointee(x.Priority, y.Priority) && samePointee(x.Resources, y.Resources) && samePointee(x.Affinity, y.Affinity) &&
		sameItems(x.Tolerations, y.Tolerations) && sameItems(x.TopologySpreadConstraints, y.TopologySpreadConstraints) &&
		!hasStarted(a) && !hasStarted(b)
}

// hasStarted reports whether a pod may have been resized, so that its spec does not tell its requests.
func hasStarted(pod *corev1.Pod) bool {
	return len(pod.Status.ContainerStatuses)+len(pod.Status.InitContainerStatuses) > 0 || pod.Status.Resources != nil
}

func sameContainers(a, b []corev1.Container) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		x, y := &a[i], &b[i]
		if !sameAmounts(x.Resources.Requests, y.Resources.Requests) || !sameAmounts(x.Resources.Limits, y.Resources.Limits) ||
			!slices.Equal(x.Ports, y.Ports) || !samePointee(x.RestartPolicy, y.RestartPolicy) {
			return false
		}
	}
	return true
}

func sameAmounts(a, b corev1.ResourceList) bool { return maps.EqualFunc(a, b, resource.Quantity.Equal) }

func samePointee[T any](a, b *T) bool { return a == b || reflect.DeepEqual(a, b) }

func sameItems[T any](a, b []T) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }
