package lifecycle

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

// Reasons on a claim's Initialized condition, besides ReasonNodeNotFound.
const (
	ReasonNodeNotReady              = "NodeNotReady"
	ReasonStartupTaintsExist        = "StartupTaintsExist"
	ReasonKnownEphemeralTaintsExist = "KnownEphemeralTaintsExist"
	ReasonResourceNotRegistered     = "ResourceNotRegistered"
	ReasonDevicesNotPublished       = "DRADriverPoolsNotPublished"
)

// Initialization is the next step in declaring a Node fit for ordinary pods.
type Initialization struct {
	// Node is the Node as it should be, or nil if it needs no write. It must be
	// stored in a conflict-checked write, before Condition is.
	Node *corev1.Node
	// Condition is the claim's Initialized condition.
	Condition metav1.Condition
}

// Initialize decides whether the Node of a registered claim has finished
// starting. node is nil if there is none, and silentDrivers have yet to
// publish its devices. The verdict is never taken back.
func Initialize(claim *karpv1.NodeClaim, node *corev1.Node, taints taint.Policy, silentDrivers ...string) Initialization {
	done := Initialization{Condition: True(karpv1.ConditionInitialized)}
	if node != nil && node.Labels[karpv1.LabelInitialized] == "true" {
		return done
	}
	reason, message := startupObstacle(claim, node, taints.For(claim))
	if reason == "" && len(silentDrivers) > 0 {
		reason, message = ReasonDevicesNotPublished, "waiting for the ResourceSlices of "+strings.Join(silentDrivers, ", ")
	}
	switch {
	case reason == "":
		done.Node = node.DeepCopy()
		metav1.SetMetaDataLabel(&done.Node.ObjectMeta, karpv1.LabelInitialized, "true")
	case !ClaimConditions(claim).IsTrue(karpv1.ConditionInitialized):
		return Initialization{Condition: Unknown(karpv1.ConditionInitialized, reason, message)}
	}
	return done
}

// startupObstacle returns the first thing that the Node is still waiting for, if any.
func startupObstacle(claim *karpv1.NodeClaim, node *corev1.Node, declared taint.Declared) (reason, message string) {
	if node == nil {
		return ReasonNodeNotFound, "no single node has the claim's provider ID"
	}
	if !NodeIsReady(node) {
		return ReasonNodeNotReady, "the node does not report Ready"
	}
	if left := declared.OfKind(node.Spec.Taints, taint.KindStartup); len(left) > 0 {
		return ReasonStartupTaintsExist, "waiting for agents to remove " + spellTaints(left)
	}
	left := slices.Concat(
		declared.OfKind(node.Spec.Taints, taint.KindEphemeral),
		declared.OfKind(node.Spec.Taints, taint.KindUnregistered))
	if len(left) > 0 {
		return ReasonKnownEphemeralTaintsExist, "waiting for the removal of " + spellTaints(left)
	}
	for _, name := range slices.Sorted(maps.Keys(claim.Spec.Resources.Requests)) {
		if wanted, has := claim.Spec.Resources.Requests[name], node.Status.Allocatable[name]; !wanted.IsZero() && has.IsZero() {
			return ReasonResourceNotRegistered, fmt.Sprintf("the node has no allocatable %s yet; if that lasts, check its device plugin", name)
		}
	}
	return "", ""
}
