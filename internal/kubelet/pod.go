package kubelet

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

func (k *kubelet) syncPod(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	pod, err := k.pods.Pods(name.Namespace).Get(name.Name)
	if err != nil {
		return 0, err
	}
	node, err := k.nodes.Get(pod.Spec.NodeName)
	if err != nil || !simulated(node) {
		return 0, err
	}
	switch {
	case pod.DeletionTimestamp != nil:
		return k.stopPod(ctx, pod)
	case finished(pod):
		return 0, nil
	case !nodeReady(node) && !pod.Spec.HostNetwork:
		// As on a real node whose network plugin has yet to start.
		return 0, nil
	}
	return k.runPod(ctx, pod, node)
}

func (k *kubelet) runPod(ctx context.Context, cached *corev1.Pod, node *corev1.Node) (time.Duration, error) {
	pod := cached.DeepCopy()
	if pod.Status.Phase != corev1.PodRunning {
		bound := pod.CreationTimestamp
		if scheduled := podCondition(pod, corev1.PodScheduled); scheduled != nil {
			bound = scheduled.LastTransitionTime
		}
		if starting := k.remaining(pod, ReadyDelayAnnotation, bound.Time); starting > 0 {
			return starting, nil
		}
		hostIP := internalIP(&node.Status)
		podIP := hostIP
		if !pod.Spec.HostNetwork {
			podIP = k.nextAddress()
		}
		markRunning(pod, hostIP, podIP)
	}
	markReady(pod, !metav1.HasAnnotation(pod.ObjectMeta, NotReadyAnnotation))

	if !equality.Semantic.DeepEqual(cached.Status, pod.Status) {
		if _, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
			return 0, err
		}
	}
	return 0, k.actAsAgent(ctx, pod)
}

// actAsAgent removes the taints that the pod names. Like many real agents it does so only once, so a taint that is
// put back stays.
func (k *kubelet) actAsAgent(ctx context.Context, pod *corev1.Pod) error {
	keys := strings.FieldsFunc(pod.Annotations[RemovesTaintAnnotation], func(r rune) bool { return r == ',' || r == ' ' })
	if _, done := k.agentsDone.Load(pod.UID); done || len(keys) == 0 {
		return nil
	}
	node, err := k.client.CoreV1().Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	before := len(node.Spec.Taints)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(keys, t.Key) })
	if len(node.Spec.Taints) < before {
		if _, err := k.client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	k.agentsDone.Store(pod.UID, true)
	return nil
}

func (k *kubelet) stopPod(ctx context.Context, pod *corev1.Pod) (time.Duration, error) {
	var grace time.Duration
	if seconds := pod.DeletionGracePeriodSeconds; seconds != nil {
		grace = time.Duration(*seconds) * time.Second
	}
	// The deletion timestamp is when the grace period ends.
	deadline := pod.DeletionTimestamp.Time
	stopping := min(k.remaining(pod, StopDelayAnnotation, deadline.Add(-grace)), time.Until(deadline))
	if stopping > 0 && pod.Status.Phase == corev1.PodRunning {
		return stopping, nil
	}

	pods := k.client.CoreV1().Pods(pod.Namespace)
	// Only a pod with a finalizer, such as a Job's, stays long enough for its last status to be read.
	if len(pod.Finalizers) > 0 && !finished(pod) {
		pod = pod.DeepCopy()
		markKilled(pod)
		if _, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
			return 0, err
		}
	}
	if grace == 0 && len(pod.Finalizers) > 0 {
		return 0, nil
	}
	return 0, pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}
