package model

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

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

// Shape is what replicas have in common. Equal shapes have equal IDs.
type Shape struct {
	// ID is a digest of the other fields, stable across restarts.
	ID        string            `json:"-"`
	Namespace string            `json:",omitempty"`
	Labels    map[string]string `json:",omitempty"`
	Priority  int32             `json:",omitempty"`
	// Requests include one of the resource "pods".
	Requests Resources `json:",omitempty"`
	// NodeTerms combine the node selector with the required node affinity.
	NodeTerms   NodeTerms           `json:",omitempty"`
	Tolerations []corev1.Toleration `json:",omitempty"`
	HostPorts   []HostPort          `json:",omitempty"`
	// PreferredNodes are the preferred node affinity terms, heaviest first.
	PreferredNodes []Requirements `json:",omitempty"`
	Spreads        []Spread       `json:",omitempty"`
	// Affinity and AntiAffinity list required terms, then preferred ones, heaviest first.
	Affinity     []PodTerm     `json:",omitempty"`
	AntiAffinity []PodTerm     `json:",omitempty"`
	DeviceClaims []DeviceClaim `json:",omitempty"`
	// VolumeTerms, Attachments and Drivers are set by a Resolver. The terms say where the pod's volumes and
	// allocated devices are; unlike NodeTerms, they do not narrow a spread's domains.
	VolumeTerms NodeTerms   `json:",omitempty"`
	Attachments Attachments `json:",omitempty"`
	// Drivers are those that must publish devices on the pod's node.
	Drivers []string `json:",omitempty"`
	// Unsupported says why no node can be planned for the pod, if that is so.
	Unsupported string `json:",omitempty"`
}

// PlacementTerms are the nodes that both the pod and its volumes accept.
func (s *Shape) PlacementTerms() NodeTerms { return s.NodeTerms.And(s.VolumeTerms) }

// HostPort is a port that a pod binds on its node. An empty IP means all addresses.
type HostPort struct {
	Protocol corev1.Protocol
	IP       string
	Port     int32
}

// Clashes reports whether two pods with these ports cannot share a node.
func (p HostPort) Clashes(other HostPort) bool {
	return p.Port == other.Port && p.Protocol == other.Protocol && (p.IP == other.IP || p.IP == "" || other.IP == "")
}

// Spread is a topology spread constraint.
type Spread struct {
	Key        string
	MaxSkew    int
	MinDomains int
	Selector   PodSelector
	// Preferred is whenUnsatisfiable: ScheduleAnyway.
	Preferred bool
	// HonorNodeTerms and HonorTaints say which nodes count as domains.
	HonorNodeTerms bool
	HonorTaints    bool
}

// PodTerm is a pod affinity or anti-affinity term.
type PodTerm struct {
	Key       string
	Selector  PodSelector
	Preferred bool
}

// DaemonSet is a pod that will appear on every node that admits it.
type DaemonSet struct {
	Name  string
	Shape *Shape
	// DevicePlugin marks one that advertises devices, without which a node that was bought for them never initializes.
	DevicePlugin bool
}

// Pod returns the DaemonSet's pod for a node that does not have it yet.
func (d DaemonSet) Pod() *Pod { return &Pod{Name: d.Name, Shape: d.Shape, DaemonSet: d.Name} }
