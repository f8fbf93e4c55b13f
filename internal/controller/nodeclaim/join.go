package nodeclaim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
)

// join registers and initializes the Node of a launched claim, or returns how long that should wait.
func (r *Reconciler) join(ctx context.Context, claim *karpv1.NodeClaim) (time.Duration, error) {
	nodes, err := r.nodesOf(ctx, claim)
	if err != nil {
		return 0, err
	}
	stored := claim.DeepCopy()
	lifecycle.ClaimConditions(claim).Set(lifecycle.True(karpv1.ConditionLaunched), r.Clock.Now()) // A provider ID says as much.
	wait, err := r.awaitDaemons(ctx, claim, nodes)
	if err != nil || wait > 0 {
		return wait, errors.Join(err, r.storeStatus(ctx, stored, claim))
	}
	node, err := r.admit(ctx, stored, claim, nodes)
	if err != nil || !lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionRegistered) {
		return 0, err
	}
	return r.judge(ctx, claim, node)
}

// admit returns the claim's Node, or nil unless there is exactly one.
func (r *Reconciler) admit(ctx context.Context, stored, claim *karpv1.NodeClaim, nodes []*corev1.Node) (*corev1.Node, error) {
	node, err := r.register(ctx, claim, nodes)
	if err != nil {
		return nil, err
	}
	registered := lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionRegistered)
	var initializeErr error
	if registered {
		initializeErr = r.initialize(ctx, claim, node)
	}
	if err := r.storeStatus(ctx, stored, claim); err != nil {
		return nil, errors.Join(initializeErr, err)
	}

	switch refusal := lifecycle.Refusal(claim); {
	case registered && !lifecycle.ClaimConditions(stored).IsTrue(karpv1.ConditionRegistered):
		r.recordOutcome(ctx, claim, "")
	case refusal != nil && lifecycle.Refusal(stored) == nil:
		_, err = r.register(ctx, claim, nodes) // With the refusal stored, this keeps pods off the Node.
		r.recordOutcome(ctx, claim, refusal.Message)
		r.noteFailure(ctx, claim, lifecycle.Failure{Reason: lifecycle.ReasonRegistrationRefused, Message: refusal.Message})
	}
	return node, errors.Join(initializeErr, err)
}

// register returns the claim's Node as it now is, or nil unless there is exactly one.
func (r *Reconciler) register(ctx context.Context, claim *karpv1.NodeClaim, nodes []*corev1.Node) (node *corev1.Node, err error) {
	if len(nodes) == 1 {
		node = nodes[0]
	}
	step := lifecycle.Register(claim, nodes, r.RequireUnregisteredTaint)
	if step.Warning != "" {
		r.Recorder.Publish(claim, event.Event{Warning: true, Reason: lifecycle.ReasonUnregisteredTaintMissing, Message: step.Warning})
		r.Log.Warn(step.Warning, "nodeclaim", claim.Name)
	}
	if step.Node != nil {
		if err := r.Client.Patch(ctx, step.Node, optimistic.Patch(node)); err != nil {
			return nil, fmt.Errorf("registering node %s: %w", node.Name, err)
		}
		node = step.Node
	}
	if node != nil && step.Condition.Status == metav1.ConditionTrue {
		claim.Status.NodeName = node.Name
	}
	lifecycle.ClaimConditions(claim).Set(step.Condition, r.Clock.Now())
	return node, nil
}

func (r *Reconciler) initialize(ctx context.Context, claim *karpv1.NodeClaim, node *corev1.Node) error {
	silent, err := r.silentDrivers(ctx, claim, node)
	if err != nil {
		return err
	}
	step := lifecycle.Initialize(claim, node, r.Taints, silent...)
	if step.Node != nil {
		if err := r.Client.Patch(ctx, step.Node, optimistic.Patch(node)); err != nil {
			return fmt.Errorf("initializing node %s: %w", node.Name, err)
		}
	}
	conditions := lifecycle.ClaimConditions(claim)
	conditions.Set(step.Condition, r.Clock.Now())
	if node == nil || step.Condition.Status != metav1.ConditionTrue {
		return nil
	}
	if found := lifecycle.Consistency(claim, node); conditions.Set(found, r.Clock.Now()) && found.Status == metav1.ConditionFalse {
		r.Recorder.Publish(claim, event.Event{Warning: true, Reason: "FailedConsistencyCheck", Message: found.Message})
	}
	return nil
}

// nodesOf returns the Nodes that have the claim's provider ID, by name.
func (r *Reconciler) nodesOf(ctx context.Context, claim *karpv1.NodeClaim) ([]*corev1.Node, error) {
	cached, err := index.NodesWith(ctx, r.Client, claim.Status.ProviderID)
	if err != nil {
		return nil, err
	}
	var nodes []*corev1.Node
	for _, node := range cached {
		// Having two Nodes is a final verdict, so it must not rest on one that is gone already.
		if len(cached) > 1 {
			if err := r.Reader.Get(ctx, client.ObjectKeyFromObject(node), &corev1.Node{}); client.IgnoreNotFound(err) != nil {
				return nil, err
			} else if err != nil {
				continue
			}
		}
		nodes = append(nodes, node)
	}
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, nil
}
