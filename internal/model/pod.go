package model

import "k8s.io/apimachinery/pkg/types"

// Pod is a pod's identity. All that decides where it can run is in its Shape.
type Pod struct {
	Name  string
	UID   types.UID
	Shape *Shape
	// DaemonSet names the owning DaemonSet, if there is one.
	DaemonSet string
	// Owner is the pod's controller, if it has one.
	Owner Owner
	// Buffer names the CapacityBuffer of an imaginary pod.
	Buffer string
	// Unbound marks a stored pod that has no node.
	Unbound bool
	// Terminating pods hold their room but no longer count for spreads.
	Terminating bool
	// Movable pods get a successor that needs room elsewhere once their node is drained.
	Movable bool
	// Workload pods are those that a voluntary removal of their node must find room for, and Cost is how much evicting one matters.
	Workload bool
	Cost     float64
	// Passable marks an unbound pod that has an owner. A toleration cannot be
	// taken back, so a pod that nothing would recreate is left alone.
	Passable bool
	// Passes names the claims whose reservation the pod tolerates, oldest first. They are no part of its shape.
	// A bound pod has none: it is planned only as its successor, which inherits none.
	Passes []string
	// Claims names the PersistentVolumeClaims that the pod mounts.
	Claims []string

	// resolved marks a copy that a Resolver made.
	resolved bool
}

// Owner is a workload in its pods' namespace.
type Owner struct{ Kind, Name string }

// Key is "namespace/name".
func (p *Pod) Key() string { return p.Shape.Namespace + "/" + p.Name }

// DaemonSet is a pod that will appear on every node that admits it.
type DaemonSet struct {
	Name  string
	Shape *Shape
	// DevicePlugin marks one that advertises devices, without which a node that was bought for them never initializes.
	DevicePlugin bool
}

// Pod returns the DaemonSet's pod for a node that does not have it yet.
func (d DaemonSet) Pod() *Pod { return &Pod{Name: d.Name, Shape: d.Shape, DaemonSet: d.Name} }
