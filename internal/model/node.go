package model

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Stage is how far a node has come on its way in.
type Stage int

// A node passes through the stages in this order and never goes back.
const (
	// Launching covers the time from the claim's creation until registration,
	// whether or not an instance or a Node exists yet.
	Launching Stage = iota
	Registered
	// Initialized is also the stage of every node that has no claim.
	Initialized
)

// Node is a Node, a NodeClaim that will become one, or the two together.
type Node struct {
	// Name is the Node's name, empty until one exists.
	Name string
	// Claim and Pool are empty for a node that Tenon does not manage.
	Claim string
	Pool  string
	Stage Stage
	// Leaving marks a node whose removal has begun. It takes no pods.
	Leaving bool
	// Draining marks a leaving node whose removal can no longer be rolled back.
	// Its pods need room elsewhere, and it no longer counts against limits.
	Draining bool
	// Interrupted marks a node that will end soon, whatever protects its pods.
	Interrupted bool
	// Move names the lead claim of the move that the node is leaving in, if any.
	Move string
	// Consolidating means that the move is for a saving.
	Consolidating bool
	Labels        map[string]string
	// Price is zero if it is not known.
	Price Price
	// Taints are those that planning must honour at this stage.
	Taints []corev1.Taint
	// Capacity is what the node takes from its pool's limits.
	Capacity    Resources
	Allocatable Resources
	// Reservation is the ID of the reserved capacity that the node takes a place in, if any.
	Reservation string
	// Pods are those bound to the node and not finished.
	Pods []*Pod
	// Planned is what the node was bought for.
	Planned PlannedPods
	// Reserved means that the claim asks for its node to be kept for those pods.
	Reserved bool

	occupancy *Occupancy
}

// ID names the node for as long as it exists.
func (n *Node) ID() string {
	if n.Claim != "" {
		return "nodeclaim/" + n.Claim
	}
	return "node/" + n.Name
}

// Label looks up a label, or the node's name under NodeNameField.
func (n *Node) Label(key string) (string, bool) {
	if key == NodeNameField {
		return n.Name, true
	}
	value, ok := n.Labels[key]
	return value, ok
}

// Workloads returns the pods that would have to move were the node removed.
func (n *Node) Workloads() []*Pod {
	return slices.DeleteFunc(slices.Clone(n.Pods), func(pod *Pod) bool { return !pod.Workload })
}

// Title is the Node's name or, before there is one, the claim's.
func (n *Node) Title() string { return cmp.Or(n.Name, n.Claim) }

// Requests adds up those of all the node's pods, and of the DaemonSets' among them.
func (n *Node) Requests() (all, daemons Resources) {
	all, daemons = Resources{}, Resources{}
	for _, pod := range n.Pods {
		all.Add(pod.Shape.Requests)
		if pod.DaemonSet != "" {
			daemons.Add(pod.Shape.Requests)
		}
	}
	return all, daemons
}

// Percent is the share of the node's allocatable that an amount takes, from 0 to 100.
func (n *Node) Percent(name corev1.ResourceName, amount int64) int {
	if n.Allocatable[name] <= 0 {
		return 0
	}
	return int(min(100, 100*float64(amount)/float64(n.Allocatable[name])))
}

// CompareNodes orders nodes by claim, then by name.
func CompareNodes(a, b *Node) int {
	return cmp.Or(cmp.Compare(a.Claim, b.Claim), cmp.Compare(a.Name, b.Name))
}
