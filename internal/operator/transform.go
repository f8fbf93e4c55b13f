package operator

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/snapshot"
)

// rememberedOwners is how many workloads' latest pods are kept at hand. A listing brings replicas together anyway.
const rememberedOwners = 10_000

// newTransform returns what each object passes through on its way into the cache, most of which is pods.
func newTransform() toolscache.TransformFunc {
	latest := lru.New(rememberedOwners)
	return func(item any) (any, error) {
		switch o := item.(type) {
		case *corev1.Pod:
			snapshot.Trim(o)
			if owner := metav1.GetControllerOfNoCopy(o); owner != nil {
				if sibling, known := latest.Get(owner.UID); known {
					shareWith(sibling.(*corev1.Pod), o)
				}
				latest.Add(owner.UID, o)
			}
		case *corev1.Node:
			o.ManagedFields, o.Status.Images = nil, nil
		case *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet, *corev1.PodTemplate, *corev1.Service, *corev1.ReplicationController, *resourcev1.ResourceClaim:
			snapshot.Trim(o.(client.Object))
		case client.Object:
			o.SetManagedFields(nil)
		}
		return item, nil
	}
}

// shareWith has a pod use its sibling's copy of whatever the two have alike. Nothing changes an object in the cache.
func shareWith(sibling, pod *corev1.Pod) {
	share(&pod.Labels, sibling.Labels)
	share(&pod.Annotations, sibling.Annotations)
	share(&pod.OwnerReferences, sibling.OwnerReferences)
	share(&pod.Spec.Containers, sibling.Spec.Containers)
	share(&pod.Spec.InitContainers, sibling.Spec.InitContainers)
	share(&pod.Spec.Volumes, sibling.Spec.Volumes)
	share(&pod.Spec.NodeSelector, sibling.Spec.NodeSelector)
	share(&pod.Spec.Affinity, sibling.Spec.Affinity)
	share(&pod.Spec.Tolerations, sibling.Spec.Tolerations)
	share(&pod.Spec.TopologySpreadConstraints, sibling.Spec.TopologySpreadConstraints)
}

func share[T any](own *T, other T) {
	if reflect.DeepEqual(*own, other) {
		*own = other
	}
}
