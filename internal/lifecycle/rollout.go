package lifecycle

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// DeploymentOf names the Deployment of a pod that is not released, or returns "".
func DeploymentOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "ReplicaSet" {
		if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok {
			return name
		}
	}
	return ""
}

// DeploymentRollsOut is false for a rollout that is paused or has given up, which might never end.
func DeploymentRollsOut(d *appsv1.Deployment) bool {
	stalled := slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse
	})
	return !d.Spec.Paused && !stalled && (d.Status.ObservedGeneration < d.Generation || d.Status.UpdatedReplicas < d.Status.Replicas)
}

// StatefulSetRollsOut is false for a rollout that waits for a person.
func StatefulSetRollsOut(s *appsv1.StatefulSet) bool {
	strategy := s.Spec.UpdateStrategy
	held := strategy.Type == appsv1.OnDeleteStatefulSetStrategyType || strategy.RollingUpdate != nil && ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0
	return !held && s.Status.UpdateRevision != s.Status.CurrentRevision
}
