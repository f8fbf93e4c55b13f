package disruption

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
	"tenon.sh/tenon/internal/taint"
)

// longestRun is the most writes that one claim takes in a row. More would mean
// that something, such as a webhook, undoes them.
const longestRun = 6

// advance takes a claim's disruption, or what is left of one, as far as it can
// go now. Each write is to an object fresh from the API server, and fails if that has changed since.
func (r *Reconciler) advance(ctx context.Context, view *view, known *karpv1.NodeClaim, ask *inquiry) (wake time.Time, err error) {
	// The node comes first: a taint that termination has put on it is then explained by the claim.
	node, err := r.liveNode(ctx, view, known)
	if err != nil {
		return time.Time{}, err
	}
	claim := &karpv1.NodeClaim{}
	if err := r.Reader.Get(ctx, client.ObjectKeyFromObject(known), claim); err != nil || claim.UID != known.UID {
		return time.Time{}, client.IgnoreNotFound(err)
	}
	for range longestRun + 1 {
		step := lifecycle.NextDisruptionStep(claim, node, r.Clock.Now())
		if step.Action == lifecycle.DisruptionTaint || step.Action == lifecycle.DisruptionCommit || r.landedOn(claim, step) {
			objection, err := r.recheck(ctx, claim, node, step.Record.Reason, ask)
			if err != nil {
				return time.Time{}, err
			}
			if objection != "" {
				step = lifecycle.DisruptionStep{Action: lifecycle.DisruptionDropRecord, Why: objection}
			}
		}
		if err := r.take(ctx, step, claim, node); err != nil {
			return time.Time{}, fmt.Errorf("disrupting NodeClaim %s: %w", claim.Name, err)
		}
		if step.Action == lifecycle.DisruptionIdle || step.Action == lifecycle.DisruptionCommit {
			return step.Wake, nil
		}
	}
	return time.Time{}, fmt.Errorf("writes to NodeClaim %s or its Node do not take effect; look for a mutating webhook", claim.Name)
}

// recheck says why a node is no longer fit to go for that reason, or returns "".
func (r *Reconciler) recheck(ctx context.Context, claim *karpv1.NodeClaim, node *corev1.Node, reason karpv1.DisruptionReason, ask *inquiry) (string, error) {
	switch reason {
	case karpv1.DisruptionReasonEmpty:
		return r.objection(ctx, claim, node, ask)
	case karpv1.DisruptionReasonDrifted, karpv1.DisruptionReasonUnderutilized:
		return "", nil // A move is checked as a whole.
	default:
		return r.recheckStuck(ctx, claim, node, reason, ask)
	}
}

// landedOn reports whether a pod has shown up on a node whose taint is settling.
// Rolling back at once reopens the node before another is bought in its place.
func (r *Reconciler) landedOn(claim *karpv1.NodeClaim, step lifecycle.DisruptionStep) bool {
	return !step.Wake.IsZero() && step.Record.Move == nil && step.Record.Reason != lifecycle.DisruptionReasonStuck && r.activities.occupied(claim.Name)
}

// liveNode returns nil if the claim has no node.
func (r *Reconciler) liveNode(ctx context.Context, view *view, claim *karpv1.NodeClaim) (*corev1.Node, error) {
	name := claim.Status.NodeName
	if cached := view.nodeOf(claim); cached != nil {
		name = cmp.Or(name, cached.Name)
	}
	if name == "" {
		return nil, nil
	}
	node := &corev1.Node{}
	switch err := r.Reader.Get(ctx, client.ObjectKey{Name: name}, node); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading Node %s: %w", name, err)
	case node.Spec.ProviderID != claim.Status.ProviderID:
		return nil, nil
	default:
		return node, nil
	}
}

// take makes a step's one write, and leaves its result in claim or node.
func (r *Reconciler) take(ctx context.Context, step lifecycle.DisruptionStep, claim *karpv1.NodeClaim, node *corev1.Node) error {
	before, reason := claim.DeepCopy(), string(step.Record.Reason)
	switch step.Action {
	case lifecycle.DisruptionSetReason:
		lifecycle.ClaimConditions(claim).Set(lifecycle.TrueBecause(karpv1.ConditionDisruptionReason, reason, reason), r.Clock.Now())
		return r.Client.Status().Patch(ctx, claim, optimistic.Patch(before))
	case lifecycle.DisruptionTaint:
		return r.setTaints(ctx, node, taint.MarkLeaving(node.Spec.Taints))
	case lifecycle.DisruptionNoteTainted:
		return r.writeRecord(ctx, claim, step.Record.Tainted(r.Clock.Now()))
	case lifecycle.DisruptionCommit:
		if err := r.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID, ResourceVersion: &claim.ResourceVersion}); err != nil {
			return err
		}
		r.Log.Info("removing a node", "nodeclaim", claim.Name, "node", node.Name, "reason", reason)
		r.tell(claim, node, event.Event{Reason: "DisruptionTerminating", Message: "Removing the node: " + reason})
	case lifecycle.DisruptionDropRecord:
		delete(claim.Annotations, lifecycle.AnnotationDisruption)
		if err := r.Client.Patch(ctx, claim, optimistic.Patch(before)); err != nil {
			return err
		}
		r.Log.Info("rolled back a disruption", "nodeclaim", claim.Name, "because", step.Why)
		r.tell(claim, node, event.Event{Reason: "ConsolidationRejected", Message: "The removal is called off, because " + step.Why})
	case lifecycle.DisruptionUntaint:
		r.Log.Info("clearing the disrupted taint of a node that is not leaving", "node", node.Name)
		return r.setTaints(ctx, node, taint.ClearLeaving(node.Spec.Taints))
	case lifecycle.DisruptionClearReason:
		lifecycle.ClaimConditions(claim).Clear(karpv1.ConditionDisruptionReason)
		return r.Client.Status().Patch(ctx, claim, optimistic.Patch(before))
	case lifecycle.DisruptionIdle:
	}
	return nil
}

func (r *Reconciler) writeRecord(ctx context.Context, claim *karpv1.NodeClaim, record lifecycle.DisruptionRecord) error {
	before := claim.DeepCopy()
	if err := record.WriteTo(claim); err != nil {
		return err
	}
	return r.Client.Patch(ctx, claim, optimistic.Patch(before))
}

func (r *Reconciler) setTaints(ctx context.Context, node *corev1.Node, taints []corev1.Taint) error {
	before := node.DeepCopy()
	node.Spec.Taints = taints
	return r.Client.Patch(ctx, node, optimistic.Patch(before))
}
