package termination

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// evictionTimeout cuts short client-go's own retries of an eviction that the
// API server asks to be sent again later.
const evictionTimeout = 15 * time.Second

// overdueAfter is how long a kubelet gets to clear away a pod whose grace period has ended.
const overdueAfter = 30 * time.Second

// drain starts to stop every pod whose turn it is, and waits for none. One
// pod's failure never holds up another.
func (r *Reconciler) drain(ctx context.Context, leaving *removal, step lifecycle.DrainStep) error {
	for _, node := range leaving.nodes {
		if err := r.patch(ctx, node, func() bool { return lifecycle.NoteLastPods(node, step) }); err != nil {
			return err
		}
	}
	var errs []error
	for _, deletion := range step.Delete {
		errs = append(errs, r.deletePod(ctx, deletion))
	}
	cause, perMinute := "Forceful Termination", 0
	if reason := meta.FindStatusCondition(leaving.conditions, karpv1.ConditionDisruptionReason); reason != nil {
		cause, perMinute = reason.Reason, r.evictionsPerMinute(ctx)
	}
	due, _ := r.refusals.due(step.Evict, r.Clock.Now())
	for _, pod := range due {
		if !r.pace.take(perMinute, r.Clock.Now()) {
			r.refusals.note(pod.UID, r.Clock.Now())
			continue
		}
		err := r.evict(ctx, pod)
		if (apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err)) && perMinute > 0 {
			r.pace.giveBack()
		}
		switch {
		case err == nil:
			r.Recorder.Publish(pod, event.Event{Reason: "Evicted", Message: "Evicted pod: " + cause})
		case apierrors.IsNotFound(err):
		case apierrors.IsConflict(err):
			// Either the name is another pod's now, or evictions raced for one PDB.
			r.refusals.note(pod.UID, r.Clock.Now())
		default:
			r.refusals.note(pod.UID, r.Clock.Now())
			r.tellNodes(leaving, event.Event{Warning: true, Reason: "FailedDraining",
				Message: fmt.Sprintf("Pod %s/%s cannot be evicted yet: %v", pod.Namespace, pod.Name, err)})
		}
	}
	return errors.Join(errs...)
}

func (r *Reconciler) evict(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, evictionTimeout)
	defer cancel()
	return r.Client.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	})
}

func (r *Reconciler) deletePod(ctx context.Context, deletion lifecycle.PodDeletion) error {
	pod := deletion.Pod
	switch err := r.Client.Delete(ctx, pod, client.GracePeriodSeconds(deletion.GraceSeconds), client.Preconditions{UID: &pod.UID}); {
	case apierrors.IsNotFound(err) || apierrors.IsConflict(err):
		return nil // The pod is gone, and its name may be another's.
	case err != nil:
		return fmt.Errorf("deleting pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	r.Recorder.Publish(pod, event.Event{Reason: "Disrupted", Message: fmt.Sprintf(
		"Deleted with %d s to stop, whatever protects it, to meet its node's terminationGracePeriod", deletion.GraceSeconds)})
	return nil
}

// report tells what the removal is waiting for, and what it will not wait for.
func (r *Reconciler) report(leaving *removal, step lifecycle.TerminationStep, volumes []string) {
	now := r.Clock.Now()
	for _, pod := range step.Drain.Remaining {
		switch stopBy := pod.DeletionTimestamp; {
		case stopBy == nil && lifecycle.ProtectionOf(pod, now).Active:
			r.tellNodes(leaving, event.Event{Warning: true, Reason: "FailedDraining",
				Message: fmt.Sprintf("Pod %s/%s is annotated %s", pod.Namespace, pod.Name, karpv1.AnnotationDoNotDisrupt)})
		case stopBy != nil && now.Sub(stopBy.Time) > overdueAfter:
			r.tellNodes(leaving, event.Event{Warning: true, Reason: "FailedDraining",
				Message: fmt.Sprintf("Pod %s/%s is still there after its grace period; check its finalizers and the kubelet", pod.Namespace, pod.Name)})
		}
	}
	if len(step.Drain.Remaining) > 0 {
		// The message stays the same as pods go, so that it is not repeated for each.
		r.tellNodes(leaving, event.Event{Reason: lifecycle.ReasonDraining, Message: "Waiting for pods to leave the node"})
	}
	if pods := step.Drain.Tolerating; len(pods) > 0 {
		r.tellNodes(leaving, event.Event{Reason: "PodsNotEvicted", Message: fmt.Sprintf(
			"Pods that tolerate %s are not evicted and will stop with the node: %s", karpv1.TaintKeyDisrupted, lifecycle.NamePods(pods))})
	}
	if step.Stage == lifecycle.Detaching {
		r.tellNodes(leaving, event.Event{Reason: "AwaitingVolumeDetachment", Message: "Waiting for volumes to detach: " + lifecycle.NameSome(volumes)})
	}
}

func (r *Reconciler) tellNodes(leaving *removal, e event.Event) {
	for _, node := range leaving.nodes {
		r.Recorder.Publish(node, e)
	}
}
