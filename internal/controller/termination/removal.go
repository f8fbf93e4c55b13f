package termination

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// A removal is an instance on its way out, with the objects that stand for it.
type removal struct {
	// claim is nil for a Node that has outlived its claim.
	claim      *karpv1.NodeClaim
	conditions []metav1.Condition
	// providerID is empty if nothing was launched.
	providerID string
	// nodes are tainted already. There is one, unless it never joined or joined twice.
	nodes    []*corev1.Node
	deadline time.Time
}

// registered names the nodes to drain. One that never registered goes without.
func (m *removal) registered() (names []string) {
	for _, node := range m.nodes {
		if node.Labels[karpv1.LabelRegistered] == "true" || controllerutil.ContainsFinalizer(node, karpv1.TerminationFinalizer) ||
			meta.IsStatusConditionTrue(m.conditions, karpv1.ConditionRegistered) {
			names = append(names, node.Name)
		}
	}
	return names
}

// remove returns when to look again, or zero once all is gone.
func (r *Reconciler) remove(ctx context.Context, leaving *removal) (wake time.Time, err error) {
	if r.needsDrain(ctx, leaving) {
		step, err := r.vacate(ctx, leaving)
		if err != nil || step.Stage != lifecycle.Vacated {
			return lifecycle.Earliest(step.Wake, r.Clock.Now().Add(lastRetry)), err
		}
	}
	if gone, err := r.endInstance(ctx, leaving); err != nil || !gone {
		return r.Clock.Now().Add(instancePoll), err
	}
	for _, node := range leaving.nodes {
		if err := r.release(ctx, node); err != nil {
			return time.Time{}, err
		}
	}
	if leaving.claim == nil {
		return time.Time{}, nil
	}
	return time.Time{}, r.release(ctx, leaving.claim)
}

// needsDrain is false too once no kubelet is left to stop pods.
func (r *Reconciler) needsDrain(ctx context.Context, leaving *removal) bool {
	if len(leaving.registered()) == 0 || meta.IsStatusConditionTrue(leaving.conditions, karpv1.ConditionInstanceTerminating) {
		return false
	}
	if leaving.providerID == "" || slices.ContainsFunc(leaving.nodes, lifecycle.NodeIsReady) {
		return true
	}
	_, err := r.Provider.Get(ctx, leaving.providerID)
	if err != nil && !errors.Is(err, cloud.ErrNotFound) {
		r.Log.Warn("draining a node whose instance cannot be looked up", "providerID", leaving.providerID, "error", err)
	}
	return !errors.Is(err, cloud.ErrNotFound)
}

// vacate drains the nodes and waits for their volumes.
func (r *Reconciler) vacate(ctx context.Context, leaving *removal) (lifecycle.TerminationStep, error) {
	// The cache may say to wait. Anything that cannot be undone needs the API server's word.
	seen, err := r.observe(ctx, r.Client, leaving)
	if err != nil {
		return lifecycle.TerminationStep{}, err
	}
	began := r.Clock.Now()
	step := lifecycle.NextTerminationStep(seen, began)
	if due, _ := r.refusals.due(step.Drain.Evict, began); step.Stage != lifecycle.Draining || len(due)+len(step.Drain.Delete) > 0 {
		if seen, err = r.observe(ctx, r.Reader, leaving); err != nil {
			return lifecycle.TerminationStep{}, err
		}
		step = lifecycle.NextTerminationStep(seen, r.Clock.Now())
		if err := r.drain(ctx, leaving, step.Drain); err != nil {
			return step, err
		}
	}
	_, retry := r.refusals.due(step.Drain.Evict, began)
	step.Wake = lifecycle.Earliest(step.Wake, retry)
	r.report(leaving, step, seen.Volumes)
	return step, r.setConditions(ctx, leaving.claim, step.Conditions...)
}

func (r *Reconciler) observe(ctx context.Context, reader client.Reader, leaving *removal) (seen lifecycle.Departure, err error) {
	seen = lifecycle.Departure{Conditions: leaving.conditions, Deadline: leaving.deadline}
	for _, name := range leaving.registered() {
		pods, err := index.PodsOn(ctx, reader, name)
		if err != nil {
			return seen, err
		}
		node := leaving.nodes[slices.IndexFunc(leaving.nodes, func(node *corev1.Node) bool { return node.Name == name })]
		seen.Pods = append(seen.Pods, lifecycle.WithoutLatecomers(node, pods)...)
	}
	if len(lifecycle.NextDrainStep(seen.Pods, seen.Deadline, r.Clock.Now()).Remaining) == 0 {
		seen.Volumes, err = r.awaitedVolumes(ctx, leaving.registered(), seen.Pods)
	}
	return seen, err
}

func (r *Reconciler) awaitedVolumes(ctx context.Context, nodes []string, pods []corev1.Pod) ([]string, error) {
	var all storagev1.VolumeAttachmentList
	if err := r.Client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing VolumeAttachments: %w", err)
	}
	attachments := slices.DeleteFunc(all.Items, func(a storagev1.VolumeAttachment) bool { return !slices.Contains(nodes, a.Spec.NodeName) })
	if len(attachments) == 0 {
		return nil, nil
	}
	pinned := sets.New[string]()
	for _, key := range lifecycle.PinnedVolumeClaims(pods, r.Clock.Now()) {
		var pvc corev1.PersistentVolumeClaim
		if err := r.Reader.Get(ctx, key, &pvc); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading PersistentVolumeClaim %s: %w", key, err)
		}
		pinned.Insert(pvc.Spec.VolumeName)
	}
	return lifecycle.AwaitedVolumes(attachments, pinned), nil
}

func (r *Reconciler) endInstance(ctx context.Context, leaving *removal) (gone bool, err error) {
	if leaving.providerID == "" {
		return true, nil
	}
	err = r.Provider.Terminate(ctx, leaving.providerID)
	gone = errors.Is(err, cloud.ErrNotFound)
	if err != nil && !gone {
		// The cloud's own words differ with each request, and would make every retry a new event.
		failed := event.Event{Warning: true, Reason: "FailedTermination",
			Message: "Instance " + leaving.providerID + " could not be ended, so the finalizer stays; the controller's log says why"}
		r.tellNodes(leaving, failed)
		if leaving.claim != nil {
			r.Recorder.Publish(leaving.claim, failed)
		}
		return false, fmt.Errorf("ending instance %s: %w", leaving.providerID, err)
	}
	return gone, r.setConditions(ctx, leaving.claim, lifecycle.True(karpv1.ConditionInstanceTerminating))
}

// release lets go of a Node or a claim whose instance has ended.
func (r *Reconciler) release(ctx context.Context, object client.Object) error {
	held := controllerutil.ContainsFinalizer(object, karpv1.TerminationFinalizer)
	err := r.patch(ctx, object, func() bool { return controllerutil.RemoveFinalizer(object, karpv1.TerminationFinalizer) })
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if held {
		r.Recorder.Publish(object, event.Event{Reason: "Finalized", Message: "Removed the finalizer " + karpv1.TerminationFinalizer})
	}
	if claim, ok := object.(*karpv1.NodeClaim); ok {
		r.Log.Info("removed a node", "nodeclaim", claim.Name, "node", claim.Status.NodeName, "providerID", claim.Status.ProviderID)
		return nil
	}
	return r.deleteOnce(ctx, object)
}
