package lifecycle

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Reasons on a claim's Registered condition.
const (
	ReasonNodeNotFound             = "NodeNotFound"
	ReasonMultipleNodesFound       = "MultipleNodesFound"
	ReasonUnregisteredTaintMissing = "UnregisteredTaintMissing"
)

// Registration is the next step in pairing a claim with its Node.
type Registration struct {
	// Node is the Node as it should be, or nil if it needs no write. It must be
	// stored in one conflict-checked write, before Condition is.
	Node *corev1.Node
	// Condition is the claim's Registered condition.
	Condition metav1.Condition
	// Warning is for the user. Give it before storing Node, which erases the evidence.
	Warning string
}

// Register decides how to register the Node of a launched claim, given the
// Nodes that have its provider ID. With requireTaint, a Node that joined without
// the unregistered taint is refused.
//
// The Node itself records that it was registered, in the same write. So taints
// are synced once however often the claim's status fails to be stored.
func Register(claim *karpv1.NodeClaim, nodes []*corev1.Node, requireTaint bool) Registration {
	condition := Unknown(karpv1.ConditionRegistered, ReasonNodeNotFound, "the node has not joined the cluster yet")
	if stored := ClaimConditions(claim).Get(karpv1.ConditionRegistered); stored != nil && stored.Status != metav1.ConditionUnknown {
		condition = *stored
	}
	settled := condition.Status != metav1.ConditionUnknown
	if len(nodes) > 1 && !settled {
		condition = False(karpv1.ConditionRegistered, ReasonMultipleNodesFound,
			fmt.Sprintf("nodes %s and %s both have the provider ID %s", nodes[0].Name, nodes[1].Name, claim.Status.ProviderID))
	}
	if len(nodes) != 1 || nodes[0].DeletionTimestamp != nil {
		return Registration{Condition: condition}
	}

	node := nodes[0]
	if condition.Status == metav1.ConditionFalse {
		return Registration{Node: quarantined(node), Condition: condition}
	}
	step := Registration{Node: registered(claim, node), Condition: True(karpv1.ConditionRegistered)}
	if taint.IsUnregistered(node.Spec.Taints) || wasRegistered(claim, node) {
		return step
	}
	problem := fmt.Sprintf("node %s joined without the taint %s, so pods could bind before it had its pool's taints; "+
		"add the taint to the kubelet's registerWithTaints in the user data", node.Name, new(taint.Unregistered()).ToString())
	if requireTaint && !settled {
		// The quarantine waits until the refusal is stored, or the taint would pass for the kubelet's.
		return Registration{Condition: False(karpv1.ConditionRegistered, ReasonUnregisteredTaintMissing, problem), Warning: problem}
	}
	step.Warning = problem
	return step
}

// wasRegistered reports whether the registration write has happened. A Node
// that has the label and the taint both got them from its kubelet.
func wasRegistered(claim *karpv1.NodeClaim, node *corev1.Node) bool {
	return hasOwner(node, claim) || node.Labels[karpv1.LabelRegistered] == "true" && !taint.IsUnregistered(node.Spec.Taints)
}

func hasOwner(node *corev1.Node, claim *karpv1.NodeClaim) bool {
	return slices.ContainsFunc(node.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == claim.UID })
}

// registered returns the Node as registration leaves it, or nil if it is so already.
func registered(claim *karpv1.NodeClaim, joined *corev1.Node) *corev1.Node {
	class, unregistered := claim.Spec.NodeClassRef, taint.IsUnregistered(joined.Spec.Taints)
	owned := hasOwner(joined, claim)
	if owned && !unregistered && joined.Labels[karpv1.LabelRegistered] == "true" && joined.Labels[class.LabelKey()] != "" {
		return nil
	}

	node := joined.DeepCopy()
	if !owned {
		for key, value := range claim.Labels {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
		for key, value := range NodeAnnotations(claim) {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value)
		}
		if !slices.Contains(node.Finalizers, karpv1.TerminationFinalizer) {
			node.Finalizers = append(node.Finalizers, karpv1.TerminationFinalizer)
		}
		node.OwnerReferences = append(node.OwnerReferences, metav1.OwnerReference{
			APIVersion: karpv1.GroupVersion.String(), Kind: karpv1.KindNodeClaim,
			Name: claim.Name, UID: claim.UID, BlockOwnerDeletion: new(true),
		})
	}
	metav1.SetMetaDataLabel(&node.ObjectMeta, class.LabelKey(), class.Name)
	metav1.SetMetaDataLabel(&node.ObjectMeta, karpv1.LabelRegistered, "true")

	declared, sync := taint.DeclaredBy(claim), node.Labels[karpv1.LabelDoNotSyncTaints] != "true"
	switch {
	case !wasRegistered(claim, joined):
		node.Spec.Taints = declared.AtRegistration(node.Spec.Taints, sync)
		// In a write of its own, the taint would come too late for the pods that slip in between.
		if WantsReservation(claim) {
			node.Spec.Taints = taint.MarkReserved(node.Spec.Taints, claim.Name)
		}
	case unregistered:
		node.Spec.Taints = declared.AfterRevival(node.Spec.Taints, sync)
	}
	return node
}

// quarantined keeps pods off a refused Node until it is replaced. It returns nil if they are kept off already.
func quarantined(refused *corev1.Node) *corev1.Node {
	if taint.IsUnregistered(refused.Spec.Taints) {
		return nil
	}
	node := refused.DeepCopy()
	node.Spec.Taints = taint.MarkUnregistered(node.Spec.Taints)
	return node
}

// NodeAnnotations returns those of a claim's annotations that its Node gets.
func NodeAnnotations(claim *karpv1.NodeClaim) map[string]string {
	annotations := maps.Clone(claim.Annotations)
	delete(annotations, model.AnnotationPlannedPods)
	delete(annotations, model.AnnotationReserved)
	delete(annotations, model.AnnotationReservedFor)
	delete(annotations, model.AnnotationLaunchAttempt)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return annotations
}
