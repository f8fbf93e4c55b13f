package plan

import (
	"fmt"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// maxPasses bounds the tolerations that one pod can collect as its nodes fail or fill.
const maxPasses = 8

// NeedsReservations reports whether kube-scheduler, left to itself, could place
// the pending pods in a way that strands some of them or a DaemonSet's pod.
func (p *Plan) NeedsReservations(snapshot *model.Snapshot) bool {
	if len(snapshot.Pending) == 0 || len(p.NewNodes) == 0 || len(p.NewNodes) == 1 && len(p.NewNodes[0].Pods) == len(snapshot.Pending) {
		return false
	}
	shape := snapshot.Pending[0].Shape
	if dependsOnPlace(snapshot.Resolver().Resolve(snapshot.Pending[0])) || slices.ContainsFunc(snapshot.Pending, func(pod *model.Pod) bool { return pod.Shape.ID != shape.ID }) {
		return true
	}
	// Like pods can stand in for each other, but one too many on a node takes a DaemonSet's room.
	return len(snapshot.DaemonSets) > 0 && slices.ContainsFunc(p.NewNodes, func(node NewNode) bool {
		oneMore := model.Resources{}
		for range len(node.Pods) + 1 {
			oneMore.Add(shape.Requests)
		}
		return len(node.Pods) > 1 || node.Type.Allocatable.Covers(oneMore)
	})
}

// Reservable reports whether a node that these pods wait for can be reserved.
// A spread that honours taints would not count the node as a domain, and ends
// in deadlock or skew. A pod that has no owner waits for the lift.
func Reservable(pods []*model.Pod) bool {
	return !slices.ContainsFunc(pods, honoursTaints) && slices.ContainsFunc(pods, func(pod *model.Pod) bool { return pod.Movable || pod.Passable })
}

func honoursTaints(pod *model.Pod) bool {
	return slices.ContainsFunc(pod.Shape.Spreads, func(spread model.Spread) bool { return spread.HonorTaints && !spread.Preferred })
}

// MayPass reports whether a pod has a claim's pass, or may be given it.
func MayPass(pod *model.Pod, claim string) bool {
	return HasPass(pod, claim) || pod.Passable && len(pod.Passes) < maxPasses && !honoursTaints(pod)
}

// HasPass reports whether a pod tolerates a claim's reservation, by a pass or by a toleration of its own.
func HasPass(pod *model.Pod, claim string) bool {
	return slices.Contains(pod.Passes, claim) || taint.Tolerated(pod.Shape.Tolerations, taint.Reserved(claim))
}

// ReservationObstacle is StartObstacle for a node that has yet to be launched.
func (n *NewNode) ReservationObstacle(daemonSets []model.DaemonSet) string {
	offer := fit.Offer{Pool: n.Pool, Type: n.Type, Offering: n.Offering, Custom: n.Order.Labels}
	return StartObstacle(offer.Label, taint.Declared{Taints: n.Pool.Taints, StartupTaints: n.Pool.StartupTaints}, daemonSets)
}

// StartObstacle says why a node must not be reserved, or returns "". A
// DaemonSet that does not tolerate the reservation gets no pod until the lift;
// if the node's start waits for that pod, the lift never comes.
func StartObstacle(label model.LabelLookup, declared taint.Declared, daemonSets []model.DaemonSet) string {
	var first string
	for _, daemon := range daemonSets {
		shape := daemon.Shape
		if taint.Tolerated(shape.Tolerations, taint.Reserved("")) || !fit.Admits(shape, label, declared.Taints) ||
			!daemon.DevicePlugin && !declared.NeededAtStart(shape.Tolerations) {
			continue
		}
		if name := shape.Namespace + "/" + daemon.Name; first == "" || name < first {
			first = name
		}
	}
	if first == "" {
		return ""
	}
	return fmt.Sprintf("Nodes are not reserved for their pods, which can cost more, because their start may depend on DaemonSet %s; "+
		"add {key: %s, operator: Exists} to its tolerations", first, taint.KeyReserved)
}

// Waiting returns the pending pods that each node has room for, without buying any.
func Waiting(snapshot *model.Snapshot) []Assignment {
	if len(snapshot.Pending) == 0 {
		return nil
	}
	p := newPlanner(snapshot, Options{IgnorePreferences: true}, newQuotas())
	p.honourEarlierPlans()
	// Seating the others in new nodes keeps spreads as a full plan would; only the packing is saved.
	p.seatAll(patientRounds)
	if p.waiting() > 0 && len(snapshot.Pending) < maxSqueezed {
		return Provision(snapshot, Options{IgnorePreferences: true}).Existing
	}
	return p.assignments()
}

// Rivalled reports whether a pod could take room on a node, were it open to all.
func Rivalled(node *model.Node, rivals []*model.Shape) bool {
	used := model.Resources{}
	for _, pod := range node.Pods {
		used.Add(pod.Shape.Requests)
	}
	free := model.Resources{}
	for name, amount := range node.Allocatable {
		free[name] = max(amount-used[name], 0)
	}
	return slices.ContainsFunc(rivals, func(shape *model.Shape) bool {
		return free.Covers(shape.Requests) && fit.Admits(shape, node.Label, node.Taints)
	})
}
