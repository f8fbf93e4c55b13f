package lifecycle

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

// TaintSettle is how long kube-scheduler is given to see the disrupted taint,
// and to finish the bindings that it began before, ahead of the last look at a node's pods.
const TaintSettle = 5 * time.Second

// DisruptionAction is one write of a voluntary disruption:
//
//	record → SetReason → Taint → NoteTainted → (settle) → Commit
//	  └────── any check fails, or the deadline passes ──────┘
//	DropRecord → Untaint → ClearReason
//
// The record alone says whether a disruption is on, so a roll-back drops it
// first. What remains is the same as what any crash or older controller leaves.
type DisruptionAction int

// The actions. Taint and Commit may be taken only if the node is still fit to
// go; otherwise the caller takes DropRecord.
const (
	DisruptionIdle DisruptionAction = iota
	DisruptionSetReason
	DisruptionTaint
	DisruptionNoteTainted
	DisruptionCommit
	DisruptionDropRecord
	DisruptionUntaint
	DisruptionClearReason
)

// DisruptionStep is what a voluntary disruption does now.
type DisruptionStep struct {
	Action DisruptionAction
	Record DisruptionRecord
	// Why explains a DropRecord.
	Why string
	// Wake is when an idle disruption goes on, or zero.
	Wake time.Time
}

// BeingDeleted reports whether a claim or its node, either of which may be nil,
// has been deleted. From then on there is no way back.
func BeingDeleted(claim *karpv1.NodeClaim, node *corev1.Node) bool {
	return claim != nil && claim.DeletionTimestamp != nil || node != nil && node.DeletionTimestamp != nil
}

// NextDisruptionStep takes a claim and its node, which may be nil, one write
// further towards either the commit or a clean slate.
func NextDisruptionStep(claim *karpv1.NodeClaim, node *corev1.Node, now time.Time) DisruptionStep {
	switch {
	case BeingDeleted(claim, node):
		return DisruptionStep{}
	case HasDisruptionRecord(claim):
		return nextRecordedStep(claim, node, now)
	case node != nil && taint.IsLeaving(node.Spec.Taints):
		return DisruptionStep{Action: DisruptionUntaint}
	case ClaimConditions(claim).Get(karpv1.ConditionDisruptionReason) != nil:
		return DisruptionStep{Action: DisruptionClearReason}
	default:
		return DisruptionStep{}
	}
}

func nextRecordedStep(claim *karpv1.NodeClaim, node *corev1.Node, now time.Time) DisruptionStep {
	record, readable := DisruptionRecordOf(claim)
	drop := func(why string) DisruptionStep { return DisruptionStep{Action: DisruptionDropRecord, Why: why} }
	step := DisruptionStep{Record: record}
	reason := ClaimConditions(claim).Get(karpv1.ConditionDisruptionReason)
	switch settled := record.TaintedAt.Add(TaintSettle); {
	case !readable:
		return drop("its record cannot be read by this version of Tenon")
	case node == nil:
		return drop("its Node is gone")
	case record.Move == nil && !now.Before(record.Deadline):
		return drop("it was not finished by its deadline")
	case record.Phase == DisruptionTainted && !taint.IsMarkedLeaving(node.Spec.Taints):
		return drop("something else removed the taint")
	case reason == nil || reason.Reason != string(record.Reason):
		step.Action = DisruptionSetReason
	case !taint.IsMarkedLeaving(node.Spec.Taints):
		step.Action = DisruptionTaint
	case record.Phase == DisruptionChosen:
		step.Action = DisruptionNoteTainted
	case now.Before(settled):
		step.Wake = Earliest(settled, record.Deadline)
	case record.Move != nil: // Move.NextStep takes it from here.
	default:
		step.Action = DisruptionCommit
	}
	return step
}
