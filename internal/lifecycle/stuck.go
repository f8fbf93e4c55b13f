package lifecycle

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Reasons for which a registered node is of no use, besides model.ReasonInitializationTimeout.
const (
	ReasonUndeclaredTaint = "UndeclaredTaint"
	// ReasonNodeUnschedulable counts against the pool only. The node is left to Kubernetes, or to whoever cordoned it.
	ReasonNodeUnschedulable = "NodeUnschedulable"
)

// Trial is a registered claim, to be judged on whether its node came to be of use.
type Trial struct {
	Claim *karpv1.NodeClaim
	// Node is nil if there is none.
	Node *corev1.Node
	// Occupied means that the node runs workload pods.
	Occupied bool
	Taints   taint.Policy
	// Limit is the time from registration by which the node must be initialized.
	Limit time.Duration
}

// Verdict is the outcome of a Trial so far.
type Verdict struct {
	// Stuck is the claim's Stuck condition, or nil if it should have none.
	Stuck *metav1.Condition
	// Failure, if not nil, counts against the pool. It is to be stored before Stuck.
	Failure *Failure
	// Proven means that the node initialized and came through its grace.
	Proven bool
	// Undeclared are the taints to tell the pool's owner about.
	Undeclared []corev1.Taint
	// Wake is when the verdict changes with time alone, or zero.
	Wake time.Time
}

// Judge gives the verdict. It is taken back if the node comes good before it is removed.
func (t Trial) Judge(now time.Time) (verdict Verdict) {
	conditions, declared := ClaimConditions(t.Claim), t.Taints.For(t.Claim)
	registered := conditions.Get(karpv1.ConditionRegistered).LastTransitionTime
	graceEnd, deadline := registered.Add(t.Taints.Grace), registered.Add(t.Limit)
	inGrace, initialized := now.Before(graceEnd), conditions.IsTrue(karpv1.ConditionInitialized)
	var onNode []corev1.Taint
	if t.Node != nil {
		if onNode = taint.OnNode(t.Node); NodeIsReady(t.Node) {
			onNode = taint.WhenReady(onNode)
		}
	}
	stage := model.Initialized
	if !initialized {
		stage = model.Registered
		if now.Before(deadline) {
			verdict.Wake = deadline
		}
	}
	if inGrace {
		verdict.Wake = Earliest(verdict.Wake, graceEnd)
	}
	// A taint that first shows on a settled node is somebody's decision, and no fault of the launch.
	fresh := inGrace || !initialized || now.Before(initializedAt(t.Claim).Add(FreshNodeShield))
	if fresh {
		verdict.Undeclared = declared.Undeclared(onNode)
	}
	strays := declared.Strays(stage, onNode)
	// The same goes for a taint that merely closes a node on which pods have run.
	served := initialized && !t.Claim.Status.LastPodEventTime.IsZero() &&
		!slices.ContainsFunc(strays, func(stray corev1.Taint) bool { return stray.Effect == corev1.TaintEffectNoExecute })
	suspect := len(strays) > 0 && !served && (fresh || conditions.Get(model.ConditionStuck) != nil)
	closed := declared.Closing(stage, onNode)

	giveUp := func(reason, message string) {
		verdict.Stuck = new(TrueBecause(model.ConditionStuck, reason, message))
		if !conditions.IsTrue(model.ConditionStuck) {
			verdict.Failure = &Failure{reason, message}
		}
	}
	switch {
	case !initialized && !now.Before(deadline):
		giveUp(model.ReasonInitializationTimeout,
			fmt.Sprintf("the node was not initialized within %s%s", t.Limit, lastWord(conditions.Get(karpv1.ConditionInitialized))))
	case suspect && inGrace:
		verdict.Stuck = new(Unknown(model.ConditionStuck, ReasonUndeclaredTaint, "waiting for the removal of "+spellTaints(strays)))
	case suspect && !t.Occupied:
		giveUp(ReasonUndeclaredTaint, fmt.Sprintf("the node runs no workload, and still had %s after %s", spellTaints(strays), t.Taints.Grace))
	case len(closed) == 0:
		verdict.Proven = initialized && !inGrace && (len(strays) == 0 || t.Occupied)
	}
	// Planning never looks through these, so only the back-off keeps it from buying node after node.
	// Pressure counts on a node with pods too, since the kubelet is about to evict them.
	useless := len(closed) > 0 && !t.Occupied || len(declared.OfKind(closed, taint.KindCondition)) > 0
	if verdict.Failure == nil && useless && fresh && !conditions.IsTrue(model.ConditionStuck) {
		verdict.Failure = &Failure{ReasonNodeUnschedulable, "a new node takes no pods, since it has " + spellTaints(closed)}
	}
	return verdict
}

// IsStuck reports whether a claim's node has been given up.
func IsStuck(claim *karpv1.NodeClaim) bool {
	return ClaimConditions(claim).IsTrue(model.ConditionStuck)
}

// StuckRemoval returns the reason under which a stuck node with these pods may be removed, or "" for none.
func StuckRemoval(claim *karpv1.NodeClaim, pods []corev1.Pod) karpv1.DisruptionReason {
	switch {
	case !IsStuck(claim):
		return ""
	case !RunsWorkload(pods):
		return DisruptionReasonStuckEmpty
	case ClaimConditions(claim).Get(model.ConditionStuck).Reason == model.ReasonInitializationTimeout:
		return DisruptionReasonStuck
	default:
		return "" // Pods got past the taint, so the verdict is about to be taken back.
	}
}

// KeptByHand reports whether somebody has annotated this very node do-not-disrupt. The annotation
// that a pool gives all its nodes does not keep an empty stuck one, or they would pile up without end.
func KeptByHand(claim *karpv1.NodeClaim, node *corev1.Node) bool {
	return node.Annotations[karpv1.AnnotationDoNotDisrupt] == "true" && claim.Annotations[karpv1.AnnotationDoNotDisrupt] != "true"
}
