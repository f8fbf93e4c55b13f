package disruption

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

// deployment returns the cache's own copy, or nil if there is none.
func (r *Reconciler) deployment(ctx context.Context, namespace, name string) (*appsv1.Deployment, error) {
	if name == "" {
		return nil, nil
	}
	d := &appsv1.Deployment{}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, d, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return d, nil
}

// rollout names a workload of these pods that is rolling out, or returns "".
func (r *Reconciler) rollout(ctx context.Context, pods []corev1.Pod) (string, error) {
	for i := range pods {
		pod := &pods[i]
		d, err := r.deployment(ctx, pod.Namespace, lifecycle.DeploymentOf(pod))
		if err != nil {
			return "", err
		}
		if d != nil && lifecycle.DeploymentRollsOut(d) {
			return "Deployment " + d.Namespace + "/" + d.Name + " is rolling out", nil
		}
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "StatefulSet" {
			var set appsv1.StatefulSet
			if err := r.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name}, &set, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
				return "", err
			}
			if lifecycle.StatefulSetRollsOut(&set) {
				return "StatefulSet " + set.Namespace + "/" + set.Name + " is rolling out", nil
			}
		}
	}
	return "", nil
}

// shortOfReplicas names a Deployment of these pods that surges and is not fully Ready. No successor could make it so.
func (r *Reconciler) shortOfReplicas(ctx context.Context, pool *karpv1.NodePool, pods []corev1.Pod) (string, error) {
	for i := range pods {
		d, err := r.deployment(ctx, pods[i].Namespace, lifecycle.DeploymentOf(&pods[i]))
		if err != nil {
			return "", err
		}
		if d != nil && lifecycle.WantsSurge(d, pool) && d.Status.ReadyReplicas < ptr.Deref(d.Spec.Replicas, 1) {
			return "Deployment " + d.Namespace + "/" + d.Name + " starts pods before it stops them, and has replicas that are not Ready", nil
		}
	}
	return "", nil
}

// surging returns the Deployment of a pod that is to be started before it is stopped, or nil.
func (r *Reconciler) surging(ctx context.Context, pod *corev1.Pod, pool *karpv1.NodePool) (*appsv1.Deployment, error) {
	d, err := r.deployment(ctx, pod.Namespace, lifecycle.DeploymentOf(pod))
	if d == nil || !lifecycle.Surges(pod, d, pool, nil) || lifecycle.ProtectionOf(pod, r.Clock.Now()).Active {
		return nil, err
	}
	var mounted []*corev1.PersistentVolumeClaim
	for i := range pod.Spec.Volumes {
		if source := pod.Spec.Volumes[i].PersistentVolumeClaim; source != nil {
			mounted = append(mounted, &corev1.PersistentVolumeClaim{})
			if err := r.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: source.ClaimName}, mounted[len(mounted)-1]); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
		}
	}
	if !lifecycle.Surges(pod, d, pool, mounted) {
		return nil, nil
	}
	return d, nil
}
