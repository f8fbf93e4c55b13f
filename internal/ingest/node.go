package ingest

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Machine is a Node, a NodeClaim, or the two paired by provider ID.
type Machine struct {
	Node  *corev1.Node
	Claim *karpv1.NodeClaim
	// Pods are those bound to the Node and not finished.
	Pods []*model.Pod
	// Types is what the claim's class can launch. It is read only until the claim has launched.
	Types []*model.InstanceType
	// Taints is the operator's policy, and InGrace its answer for this claim at this time.
	Taints  taint.Policy
	InGrace bool
}

// Node converts a machine. What the Node has not reported yet is taken from the claim.
func Node(m Machine) *model.Node {
	out := &model.Node{Stage: stageOf(m), Pods: m.Pods}
	var declared taint.Declared
	var onNode []corev1.Taint
	if claim := m.Claim; claim != nil {
		declared = m.Taints.For(claim)
		expectFrom(claim, m.Types, out)
	}
	if node := m.Node; node != nil {
		onNode = taint.OnNode(node)
		out.Name = node.Name
		out.Draining = out.Draining || node.DeletionTimestamp != nil
		observe(node, out)
	}
	out.Leaving = out.Draining || out.Move != "" || taint.IsLeaving(onNode)
	out.Pool, out.Reservation = out.Labels[karpv1.LabelNodePool], out.Labels[model.LabelReservation]
	if m.InGrace {
		onNode = declared.WithoutStrays(out.Stage, onNode)
	}
	out.Taints = declared.ForPlanning(out.Stage, onNode)
	out.Sum()
	return out
}

func stageOf(m Machine) model.Stage {
	switch {
	case m.Claim == nil:
		return model.Initialized
	case m.Node == nil || m.Node.Labels[karpv1.LabelRegistered] != "true":
		return model.Launching
	case m.Node.Labels[karpv1.LabelInitialized] != "true" && !missedDeadline(m.Claim):
		return model.Registered
	default:
		return model.Initialized
	}
}

// missedDeadline reports whether nothing more is expected of a claim's node. It then counts for
// what it is, with all its taints and without the resources that never came.
func missedDeadline(claim *karpv1.NodeClaim) bool {
	stuck := meta.FindStatusCondition(claim.Status.Conditions, model.ConditionStuck)
	return stuck != nil && stuck.Reason == model.ReasonInitializationTimeout
}

// expectFrom fills in what a claim promises.
func expectFrom(claim *karpv1.NodeClaim, types []*model.InstanceType, out *model.Node) {
	out.Claim, out.Interrupted = claim.Name, claim.Annotations[model.AnnotationInterrupted] != ""
	out.Draining = claim.DeletionTimestamp != nil
	out.Move, out.Price = model.MoveOf(claim.Annotations), recordedPrice(claim.Annotations)
	out.Consolidating = out.Move != "" && model.Consolidates(claim.Annotations)
	out.Planned = model.ParsePlannedPods(claim.Annotations[model.AnnotationPlannedPods])
	out.Reserved = claim.Annotations[model.AnnotationReserved] == "true"
	out.Labels = onceInitialized(claim.Labels)
	out.Capacity = model.ResourcesOf(claim.Status.Capacity)
	out.Allocatable = model.ResourcesOf(claim.Status.Allocatable)
	if claim.Status.ProviderID == "" {
		expectLaunch(claim, types, out)
	}
}

// expectLaunch stands in for the cloud's choice: pods may count on the cheapest, and limits
// must allow for the largest. An offering that has since sold out or proved too
// small still counts: the launch may have got it, and deletes the claim if not.
func expectLaunch(claim *karpv1.NodeClaim, types []*model.InstanceType, out *model.Node) {
	order := model.Order{Requirements: model.RequirementsOf(claim.Spec.Requirements), Labels: claim.Labels}
	choices := order.AllChoices(types)
	if len(choices) == 0 {
		return
	}
	for _, choice := range choices {
		for name, amount := range choice.Type.Capacity {
			out.Capacity[name] = max(out.Capacity[name], amount)
		}
	}
	requests := model.ResourcesOf(claim.Spec.Resources.Requests)
	roomy := slices.DeleteFunc(slices.Clone(choices), func(c model.Choice) bool { return !c.Type.Allocatable.Covers(requests) })
	if len(roomy) > 0 {
		choices = roomy
	}
	cheapest := slices.MinFunc(choices, func(a, b model.Choice) int { return cmp.Compare(a.Offering.Price, b.Offering.Price) })
	out.Allocatable = cheapest.Type.Allocatable
	out.Labels = onceInitialized(cheapest.Type.Labels, cheapest.Offering.Labels, claim.Labels)
}

// observe replaces promises with what the Node reports, as far as its stage makes that final.
func observe(node *corev1.Node, out *model.Node) {
	capacity, allocatable := model.ResourcesOf(node.Status.Capacity), model.ResourcesOf(node.Status.Allocatable)
	switch out.Stage {
	case model.Launching:
	case model.Registered:
		out.Labels = onceInitialized(node.Labels)
		out.Capacity = fillGaps(capacity, out.Capacity)
		out.Allocatable = fillGaps(allocatable, out.Allocatable)
	case model.Initialized:
		out.Labels = model.CanonicalLabels(node.Labels)
		// A GPU that no plugin advertises is still paid for, so it counts against limits.
		out.Capacity = fillGaps(capacity, out.Capacity)
		out.Allocatable = allocatable
	}
}

func fillGaps(reported, estimated model.Resources) model.Resources {
	for name, amount := range estimated {
		if reported[name] == 0 {
			reported[name] = amount
		}
	}
	return reported
}

func recordedPrice(annotations map[string]string) model.Price {
	if dollars, err := strconv.ParseFloat(annotations[model.AnnotationHourlyPrice], 64); err == nil && dollars >= 0 && dollars < 1e6 {
		return model.PriceOf(dollars)
	}
	return 0
}
