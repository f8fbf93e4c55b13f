package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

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

// distinguish gives a copy of a shape an ID of its own.
func (s *Shape) distinguish(differences ...any) {
	digest := sha256.Sum256(fmt.Append(nil, append([]any{s.ID}, differences...)...))
	s.ID = hex.EncodeToString(digest[:8])
}
