package termination

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
)

// Reconcile takes a deleted claim as far towards its end as it can go now.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	claim := &karpv1.NodeClaim{}
	if err := r.Client.Get(ctx, request.NamespacedName, claim); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	switch {
	case !cloud.Serves(r.Provider, claim.Spec.NodeClassRef):
		return reconcile.Result{}, nil
	case claim.DeletionTimestamp == nil:
		return r.result(time.Time{}, r.deleteIfNodeVanished(ctx, claim))
	case !controllerutil.ContainsFinalizer(claim, karpv1.TerminationFinalizer):
		return reconcile.Result{}, nil
	default:
		return r.result(r.finalize(ctx, claim))
	}
}

// deleteIfNodeVanished covers a Node that was deleted with its finalizer taken off.
func (r *Reconciler) deleteIfNodeVanished(ctx context.Context, claim *karpv1.NodeClaim) error {
	if claim.Status.NodeName == "" || !lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionRegistered) {
		return nil
	}
	if nodes, err := r.nodesOf(ctx, claim); err != nil || len(nodes) > 0 {
		return err
	}
	r.Log.Info("deleting a claim whose Node is gone", "nodeclaim", claim.Name, "node", claim.Status.NodeName)
	return r.deleteOnce(ctx, claim)
}

func (r *Reconciler) finalize(ctx context.Context, claim *karpv1.NodeClaim) (wake time.Time, err error) {
	if err := r.recoverProviderID(ctx, claim); err != nil {
		return time.Time{}, err
	}
	nodes, err := r.nodesOf(ctx, claim)
	if err != nil {
		return time.Time{}, err
	}
	for _, node := range nodes {
		// The other loop has usually done this, but no pod may be evicted before it is certain.
		if err := r.markTerminating(ctx, node); err != nil {
			return time.Time{}, err
		}
	}
	leaving := &removal{claim: claim, providerID: claim.Status.ProviderID, nodes: nodes, conditions: claim.Status.Conditions}
	if err := r.setDeadline(ctx, leaving); err != nil {
		return time.Time{}, err
	}
	return r.remove(ctx, leaving)
}

// recoverProviderID finds the instance of a launch that was cut off before it was noted on the claim.
func (r *Reconciler) recoverProviderID(ctx context.Context, claim *karpv1.NodeClaim) error {
	if claim.Status.ProviderID != "" {
		return nil
	}
	instance, err := cloud.Find(ctx, r.Provider, claim)
	if errors.Is(err, cloud.ErrNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("looking for the claim's instance: %w", err)
	}
	before := claim.DeepCopy()
	claim.Status.ProviderID = instance.ProviderID
	return r.Client.Status().Patch(ctx, claim, optimistic.Patch(before))
}

// nodesOf does not take the cache's word for it that a registered node is gone.
func (r *Reconciler) nodesOf(ctx context.Context, claim *karpv1.NodeClaim) ([]*corev1.Node, error) {
	nodes, err := index.NodesWith(ctx, r.Client, claim.Status.ProviderID)
	if err != nil || len(nodes) > 0 || claim.Status.NodeName == "" {
		return nodes, err
	}
	node := &corev1.Node{}
	if err := r.Reader.Get(ctx, client.ObjectKey{Name: claim.Status.NodeName}, node); err != nil || node.Spec.ProviderID != claim.Status.ProviderID {
		return nil, client.IgnoreNotFound(err)
	}
	return []*corev1.Node{node}, nil
}

func (r *Reconciler) setDeadline(ctx context.Context, leaving *removal) error {
	claim := leaving.claim
	deadline, err := lifecycle.DrainDeadline(claim)
	if err != nil {
		r.Recorder.Publish(claim, event.Event{Warning: true, Reason: "InvalidTerminationTimestamp", Message: err.Error()})
	}
	leaving.deadline = deadline
	if deadline.IsZero() {
		return nil
	}
	text := deadline.UTC().Format(time.RFC3339)
	expiring := event.Event{Warning: true, Reason: "TerminationGracePeriodExpiring", Message: "All pods will be deleted by " + text}
	r.Recorder.Publish(claim, expiring)
	r.tellNodes(leaving, expiring)
	if metav1.HasAnnotation(claim.ObjectMeta, karpv1.AnnotationTerminationTimestamp) {
		return nil
	}
	return r.patch(ctx, claim, func() bool {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, karpv1.AnnotationTerminationTimestamp, text)
		return true
	})
}

// setConditions does nothing for an orphan, whose claim is nil.
func (r *Reconciler) setConditions(ctx context.Context, claim *karpv1.NodeClaim, wanted ...metav1.Condition) error {
	if claim == nil {
		return nil
	}
	before, changed := claim.DeepCopy(), false
	for _, condition := range wanted {
		changed = lifecycle.ClaimConditions(claim).Set(condition, r.Clock.Now()) || changed
	}
	if !changed {
		return nil
	}
	if err := r.Client.Status().Patch(ctx, claim, optimistic.Patch(before)); err != nil {
		return err
	}
	for _, condition := range wanted {
		if old := lifecycle.ClaimConditions(before).Get(condition.Type); old == nil || old.Status != condition.Status {
			r.Recorder.Publish(claim, progressEvent(condition))
		}
	}
	return nil
}

// progressEvent words a change in one of the conditions that termination sets.
func progressEvent(condition metav1.Condition) event.Event {
	done := condition.Status == metav1.ConditionTrue
	switch {
	case condition.Type == karpv1.ConditionInstanceTerminating:
		return event.Event{Reason: condition.Type, Message: "Asked the cloud to end the instance"}
	case condition.Type == karpv1.ConditionDrained && done:
		return event.Event{Reason: condition.Type, Message: "No pod is left to evict"}
	case condition.Type == karpv1.ConditionDrained:
		return event.Event{Reason: condition.Reason, Message: "The node takes no new pods, and those on it are being evicted"}
	case done:
		return event.Event{Reason: condition.Type, Message: "No volume is left to detach"}
	case condition.Status == metav1.ConditionUnknown:
		return event.Event{Reason: condition.Reason, Message: "Waiting for volumes that are " + condition.Message}
	default:
		return event.Event{Warning: true, Reason: condition.Reason, Message: "The deadline has passed, so the instance ends with volumes " + condition.Message}
	}
}
