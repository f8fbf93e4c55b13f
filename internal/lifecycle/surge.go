package lifecycle

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// AnnotationSurge, on a Deployment or a pool, has a pod's successor Ready before the pod is evicted. The Deployment's word wins.
const AnnotationSurge = "tenon.sh/surge"

// WantsSurge reports whether a Deployment or its pod's pool asks for surge, and the Deployment lets two versions of a pod run at once.
func WantsSurge(d *appsv1.Deployment, pool *karpv1.NodePool) bool {
	wish, said := d.Annotations[AnnotationSurge]
	if !said && pool != nil {
		wish = pool.Annotations[AnnotationSurge]
	}
	return wish == "true" && d.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType
}

// Surges reports whether a pod is to be started before it is stopped, given the claims that it mounts.
// Its successor could not start while it holds a volume that one node mounts, or a zone that its kind may not share.
func Surges(pod *corev1.Pod, d *appsv1.Deployment, pool *karpv1.NodePool, mounted []*corev1.PersistentVolumeClaim) bool {
	return WantsSurge(d, pool) && podLive(pod) && podReady(pod) && !podStays(pod) && !holdsADomain(pod) &&
		!slices.ContainsFunc(mounted, func(claim *corev1.PersistentVolumeClaim) bool {
			return !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) && !slices.Contains(claim.Spec.AccessModes, corev1.ReadOnlyMany)
		})
}

// holdsADomain reports whether a pod keeps its own kind out of more than its node.
func holdsADomain(pod *corev1.Pod) bool {
	affinity := pod.Spec.Affinity
	return affinity != nil && affinity.PodAntiAffinity != nil &&
		slices.ContainsFunc(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
			selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
			return term.TopologyKey != corev1.LabelHostname && err == nil && selector.Matches(labels.Set(pod.Labels))
		})
}

// Release takes a pod from its ReplicaSet, which then makes a successor. The pod goes on serving.
func Release(pod *corev1.Pod, deployment string) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, model.AnnotationSurged, deployment+"/"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	delete(pod.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
}

// Released returns what Release noted on a pod.
func Released(pod *corev1.Pod) (deployment, hash string, ok bool) {
	return strings.Cut(pod.Annotations[model.AnnotationSurged], "/")
}

// Restore undoes Release. The ReplicaSet takes the pod back, and drops whichever is one too many.
func Restore(pod *corev1.Pod) {
	_, hash, _ := Released(pod)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	delete(pod.Annotations, model.AnnotationSurged)
}

// FullyReady reports whether a Deployment has all its replicas Ready without its released pods, given those that its selector matches.
func FullyReady(d *appsv1.Deployment, pods []corev1.Pod) bool {
	ready := int32(0)
	for i := range pods {
		if pod := &pods[i]; podLive(pod) && podReady(pod) && DeploymentOf(pod) == d.Name {
			ready++
		}
	}
	return ready >= ptr.Deref(d.Spec.Replicas, 1)
}

// MountedBy returns those of the claims that a pod mounts.
func MountedBy(pod *corev1.Pod, claims []*corev1.PersistentVolumeClaim) (mounted []*corev1.PersistentVolumeClaim) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		for _, claim := range claims {
			if claim.Namespace == pod.Namespace && claim.Name == volume.PersistentVolumeClaim.ClaimName {
				mounted = append(mounted, claim)
			}
		}
	}
	return mounted
}
