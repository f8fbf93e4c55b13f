package lifecycle

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

// MinDrain is the least time that a drain takes. It lets load balancers drop
// the node, and lets a binding that was under way before the taint arrive.
const MinDrain = 5 * time.Second

// Reasons of the conditions that termination sets.
const (
	ReasonDraining                      = "Draining"
	ReasonAwaitingVolumeDetachment      = "AwaitingVolumeDetachment"
	ReasonTerminationGracePeriodElapsed = "TerminationGracePeriodElapsed"
)

// excludedBy is the value of the load balancer exclusion label.
const excludedBy = "karpenter"

// MarkTerminating gives a node the disrupted taint and takes it out of load
// balancers. It reports whether that changed the node.
func MarkTerminating(node *corev1.Node) bool {
	_, excluded := node.Labels[corev1.LabelNodeExcludeBalancers]
	if excluded && taint.IsMarkedLeaving(node.Spec.Taints) {
		return false
	}
	node.Spec.Taints = taint.MarkLeaving(node.Spec.Taints)
	if !excluded {
		metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelNodeExcludeBalancers, excludedBy)
	}
	return true
}

// DrainDeadline returns when the drain of a deleted claim must be over, or zero
// if it may take any time. A deadline already on the claim wins; if that cannot
// be read, the error says so and the claim's own grace period applies.
func DrainDeadline(claim *karpv1.NodeClaim) (deadline time.Time, err error) {
	if text, ok := claim.Annotations[karpv1.AnnotationTerminationTimestamp]; ok {
		if deadline, err = time.Parse(time.RFC3339, text); err == nil {
			return deadline, nil
		}
		err = fmt.Errorf("annotation %s is %q; write a time such as 2030-01-02T15:04:05Z",
			karpv1.AnnotationTerminationTimestamp, text)
	}
	if period, ok := claim.Spec.TerminationGracePeriod.Value(); ok && claim.DeletionTimestamp != nil {
		deadline = claim.DeletionTimestamp.Add(period)
	}
	return deadline, err
}

// Departure is what is known of a tainted node whose instance has yet to be ended.
type Departure struct {
	// Conditions are the claim's.
	Conditions []metav1.Condition
	// Deadline is zero if the drain may take any time.
	Deadline time.Time
	Pods     []corev1.Pod
	// Volumes are the awaited volumes that are still attached.
	Volumes []string
}

// TerminationStage is how far a node has come on its way out.
type TerminationStage int

// The stages, in order. A pod that lands late sends a node back to Draining.
const (
	Draining TerminationStage = iota
	Detaching
	// Vacated means that the instance may be ended.
	Vacated
)

// TerminationStep is what termination does now.
type TerminationStep struct {
	Stage TerminationStage
	Drain DrainStep
	// Conditions are to be set on the claim.
	Conditions []metav1.Condition
	// Wake is when the answer changes with time alone, or zero.
	Wake time.Time
}

// NextTerminationStep decides whether a node is still draining, waits for its
// volumes, or is ready for its instance to end.
func NextTerminationStep(d Departure, now time.Time) TerminationStep {
	step := TerminationStep{Drain: NextDrainStep(d.Pods, d.Deadline, now)}
	if hold := d.heldUntil(now); len(step.Drain.Remaining) > 0 || now.Before(hold) {
		step.Conditions = []metav1.Condition{Unknown(karpv1.ConditionDrained, ReasonDraining, "pods are being evicted")}
		step.Wake = step.Drain.Wake
		if len(step.Drain.Remaining) == 0 {
			step.Wake = hold
		}
		return step
	}

	step.Stage = Vacated
	volumes := True(karpv1.ConditionVolumesDetached)
	if len(d.Volumes) > 0 {
		attached := "still attached: " + NameSome(d.Volumes)
		if d.Deadline.IsZero() || now.Before(d.Deadline) {
			step.Stage, step.Wake = Detaching, d.Deadline
			volumes = Unknown(karpv1.ConditionVolumesDetached, ReasonAwaitingVolumeDetachment, attached)
		} else {
			volumes = False(karpv1.ConditionVolumesDetached, ReasonTerminationGracePeriodElapsed, attached)
		}
	}
	step.Conditions = []metav1.Condition{True(karpv1.ConditionDrained), volumes}
	return step
}

// heldUntil returns the end of the drain's minimum time.
func (d Departure) heldUntil(now time.Time) time.Time {
	began := now
	for _, condition := range d.Conditions {
		if condition.Type != karpv1.ConditionDrained {
			continue
		}
		if condition.Status == metav1.ConditionTrue {
			return time.Time{}
		}
		began = condition.LastTransitionTime.Time
	}
	// The stored time is cut to the second, and the wait must not come out short.
	return began.Truncate(time.Second).Add(MinDrain + time.Second)
}
