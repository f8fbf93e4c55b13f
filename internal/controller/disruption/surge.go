package disruption

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/optimistic"
)

// errSurgeRefused means that Tenon lacks the right to release a pod.
var errSurgeRefused = errors.New("a pod cannot be released from its ReplicaSet")

// surge releases those of a node's pods that ask for it, and reports whether the successors of all are Ready.
// The pods must be fresh from the API server.
func (r *Reconciler) surge(ctx context.Context, pool *karpv1.NodePool, pods []corev1.Pod) (ready bool, err error) {
	ready = true
	for i := range pods {
		pod := &pods[i]
		d, err := r.surging(ctx, pod, pool)
		if err != nil {
			return false, err
		}
		if d != nil {
			if ready, err = false, r.release(ctx, pod, d); err != nil {
				return false, err
			}
		} else if name, _, released := lifecycle.Released(pod); released && ready {
			if ready, err = r.succeeded(ctx, pod.Namespace, name); err != nil {
				return false, err
			}
		}
	}
	return ready, nil
}

func (r *Reconciler) release(ctx context.Context, pod *corev1.Pod, d *appsv1.Deployment) error {
	before := pod.DeepCopy()
	lifecycle.Release(pod, d.Name)
	err := r.Client.Patch(ctx, pod, optimistic.Patch(before))
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return fmt.Errorf("%w: %w", errSurgeRefused, err)
	}
	if err == nil {
		r.Recorder.Publish(pod, event.Event{Reason: "Surging", Message: "Released from its ReplicaSet, to be evicted once its successor is Ready"})
	}
	return err
}

// succeeded asks the cache, and takes only the API server's word for a yes.
func (r *Reconciler) succeeded(ctx context.Context, namespace, name string) (bool, error) {
	d, err := r.deployment(ctx, namespace, name)
	if d == nil {
		return err == nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return false, err
	}
	doomed := func(pod corev1.Pod) bool {
		var node corev1.Node
		return r.Client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node, client.UnsafeDisableDeepCopy) != nil || node.DeletionTimestamp != nil
	}
	for _, reader := range []client.Reader{r.Client, r.Reader} {
		var pods corev1.PodList
		if err := reader.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return false, err
		}
		if !lifecycle.FullyReady(d, slices.DeleteFunc(pods.Items, doomed)) {
			return false, nil
		}
	}
	return true, nil
}

// restoreStrays gives back to their ReplicaSets the released pods whose move is off.
func (r *Reconciler) restoreStrays(ctx context.Context, view *view) error {
	var pods corev1.PodList
	if err := r.Client.List(ctx, &pods, client.MatchingFields{index.PodSurged: "true"}); err != nil {
		return fmt.Errorf("listing released pods: %w", err)
	}
	leaves := func(claim *karpv1.NodeClaim) bool {
		return claim.DeletionTimestamp != nil || model.MoveOf(claim.Annotations) != ""
	}
	var errs []error
	for _, pod := range byName(pods.Items) {
		for _, claim := range view.claims {
			if claim.Status.NodeName != pod.Spec.NodeName || pod.DeletionTimestamp != nil || leaves(claim) {
				continue
			}
			live := &karpv1.NodeClaim{}
			err := r.Reader.Get(ctx, client.ObjectKeyFromObject(claim), live)
			if err == nil && !leaves(live) {
				err = r.restore(ctx, client.ObjectKeyFromObject(pod))
			}
			errs = append(errs, client.IgnoreNotFound(err))
		}
	}
	return errors.Join(errs...)
}

// restore evicts a pod whose ReplicaSet is gone, since nothing else would ever stop it.
func (r *Reconciler) restore(ctx context.Context, key client.ObjectKey) error {
	// The cache's copy lacks most annotations, so a patch from it would drop them all along with the last.
	pod := &corev1.Pod{}
	if err := r.Reader.Get(ctx, key, pod); err != nil {
		return err
	}
	name, hash, released := lifecycle.Released(pod)
	if !released {
		return nil
	}
	switch err := r.Reader.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name + "-" + hash}, &appsv1.ReplicaSet{}); {
	case apierrors.IsNotFound(err):
		return r.Client.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		})
	case err != nil:
		return err
	}
	before := pod.DeepCopy()
	lifecycle.Restore(pod)
	return r.Client.Patch(ctx, pod, optimistic.Patch(before))
}
