package workload

import (
	"maps"

	"github.com/google/uuid"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tenon.sh/tenon/internal/ingest"
)

// podsOf makes the pods that a ReplicaSet would. Each is a deep copy, as in an
// informer's cache, so that no scheduler can tell replicas by their pointers.
func podsOf(workload ingest.Workload) []*corev1.Pod {
	if len(workload.PodNames) == 0 {
		return nil
	}
	owner := &metav1.ObjectMeta{Name: workload.PodNames[0], UID: uidOf("ReplicaSet", workload.Namespace, workload.PodNames[0])}
	template := workload.Template.DeepCopy()
	original := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	original.Namespace = workload.Namespace
	original.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	defaultRequests(original.Spec.InitContainers)
	defaultRequests(original.Spec.Containers)

	pods := make([]*corev1.Pod, len(workload.PodNames))
	for i, name := range workload.PodNames {
		pods[i] = original.DeepCopy()
		pods[i].Name, pods[i].UID = name, uidOf("Pod", workload.Namespace, name)
	}
	return pods
}

// defaultRequests lets a limit stand for a missing request, as the API server does.
func defaultRequests(containers []corev1.Container) {
	for i := range containers {
		resources := &containers[i].Resources
		if requests := resources.Limits.DeepCopy(); requests != nil {
			maps.Copy(requests, resources.Requests)
			resources.Requests = requests
		}
	}
}

// uidOf is as unordered as a real UID, but the same in every run.
func uidOf(kind, namespace, name string) types.UID {
	return types.UID(uuid.NewSHA1(uuid.Nil, []byte(kind+"/"+namespace+"/"+name)).String())
}
