// Package plan decides which nodes to launch: a snapshot goes in, a Plan comes
// out. It does no I/O and draws no random numbers, so the same snapshot, in any
// order, gives the same plan in the controller and on the command line.
package plan

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// Options tune a plan. The zero value is the default behaviour.
type Options struct {
	// IgnorePreferences plans as if pods had only required rules.
	IgnorePreferences bool
	fit.Terms
}

// Plan says where every pending pod is to run, or why it cannot.
type Plan struct {
	NewNodes []NewNode
	// Existing lists the pods that wait for a node that exists or is on its way.
	Existing      []Assignment
	Unschedulable []Refusal
}

// NewNode is a node to launch.
type NewNode struct {
	Pool *model.Pool
	// Type and Offering are the cheapest way to hold the pods, and what the plan's cost assumes.
	Type     *model.InstanceType
	Offering *model.Offering
	// Order is what to ask of the cloud. It allows every type that holds the
	// pods, so that there are fall-backs; its labels are the pool's custom ones.
	Order model.Order
	// Ceiling is the most that any of those types takes from the pool's limits.
	Ceiling model.Resources
	// MinValuesRelaxed means that the order spans fewer values than its pool asks for.
	MinValuesRelaxed bool
	// Static means that the node is a replica of its pool, and is launched with or without pods.
	Static bool
	Pods   []*model.Pod
}

// Assignment is the pending pods that one node has room for.
type Assignment struct {
	Node *model.Node
	Pods []*model.Pod
}

// Refusal is a pod that has no place.
type Refusal struct {
	Pod    *model.Pod
	Reason fit.Reason
}

// HourlyCost is the price of the new nodes.
func (p *Plan) HourlyCost() model.Price {
	var cost model.Price
	for _, node := range p.NewNodes {
		cost += node.Offering.Price
	}
	return cost
}

// Record is what the node's claim stores, so that later plans keep to this one.
func (n *NewNode) Record() model.PlannedPods {
	planned := model.PlannedPods{}
	for _, pod := range n.Pods {
		planned[pod.Shape.ID]++
	}
	return planned
}

// Record is what the node's claim stores once these pods are to join those on it.
func (a Assignment) Record() model.PlannedPods {
	planned := model.PlannedPods{}
	for _, pod := range a.Pods {
		planned[pod.Shape.ID]++
	}
	for _, pod := range a.Node.Pods {
		if planned[pod.Shape.ID] > 0 {
			planned[pod.Shape.ID]++
		}
	}
	return planned
}

// Launched returns the node as it would be once its pods run.
func (n *NewNode) Launched(name string) *model.Node {
	labels := map[string]string{}
	for _, more := range []map[string]string{n.Order.Labels, n.Pool.Labels, n.Type.Labels, n.Offering.Labels, {corev1.LabelHostname: name}} {
		maps.Copy(labels, more)
	}
	return &model.Node{
		Name: name, Claim: name, Pool: n.Pool.Name, Stage: model.Initialized, Labels: labels, Taints: n.Pool.Taints, Pods: n.Pods,
		Capacity: n.Type.Capacity, Allocatable: n.Type.Allocatable, Price: n.Offering.Price, Reservation: labels[model.LabelReservation],
	}
}
