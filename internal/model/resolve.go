package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Resolver completes pods' shapes with what other objects ask of them: default spreads, devices and volumes.
// It is not safe for concurrent use.
type Resolver struct {
	snapshot *Snapshot
	users    users
	spread   map[ownedShape]*Shape
}

type ownedShape struct {
	shape *Shape
	owner Owner
}

// Resolver returns one for pods that are running, and so have their claims to themselves.
func (s *Snapshot) Resolver() *Resolver {
	return &Resolver{snapshot: s, spread: map[ownedShape]*Shape{}}
}

// ResolvedPending returns the pending pods, each resolved. Of those that share a claim for one user, the first by name gets it.
func (s *Snapshot) ResolvedPending() []*Pod {
	r := s.Resolver()
	r.users = s.soleUsers()
	resolved := make([]*Pod, len(s.Pending))
	for i, pod := range s.Pending {
		resolved[i] = r.Resolve(pod)
	}
	return resolved
}

// Resolve returns the pod with its whole shape. That keeps its ID where all pods of the ID resolve alike,
// so that a claim's record of planned pods still counts those that have bound.
func (r *Resolver) Resolve(pod *Pod) *Pod {
	if pod.resolved {
		return pod
	}
	shape := r.withSpreads(pod)
	if len(shape.DeviceClaims) > 0 && r.snapshot.Devices != nil {
		shape = r.snapshot.Devices.constrain(shape, pod, r.users)
	}
	if len(pod.Claims) > 0 {
		shape = new(*shape)
		r.snapshot.Storage.constrain(shape, pod, r.users)
		shape.distinguish(shape.VolumeTerms, shape.Attachments, shape.Unsupported)
	}
	if shape == pod.Shape {
		return pod
	}
	return pod.resolvedTo(shape)
}

func (p *Pod) resolvedTo(shape *Shape) *Pod {
	resolved := *p
	resolved.Shape, resolved.resolved = shape, true
	return &resolved
}

// WithoutHostSpreads takes a resolved pod.
func (p *Pod) WithoutHostSpreads() *Pod {
	shape := *p.Shape
	shape.Spreads = slices.DeleteFunc(slices.Clone(shape.Spreads), func(s Spread) bool { return s.Key == corev1.LabelHostname })
	if len(shape.Spreads) == len(p.Shape.Spreads) {
		return p
	}
	shape.distinguish("no host spreads")
	return p.resolvedTo(&shape)
}

func (r *Resolver) withSpreads(pod *Pod) *Shape {
	if len(r.snapshot.Spreads.Constraints) == 0 || len(pod.Shape.Spreads) > 0 {
		return pod.Shape
	}
	key := ownedShape{pod.Shape, pod.Owner}
	if r.spread[key] == nil {
		r.spread[key] = r.snapshot.Spreads.constrain(pod.Shape, pod.Owner)
	}
	return r.spread[key]
}

// distinguish gives a copy of a shape an ID of its own.
func (s *Shape) distinguish(differences ...any) {
	digest := sha256.Sum256(fmt.Append(nil, append([]any{s.ID}, differences...)...))
	s.ID = hex.EncodeToString(digest[:8])
}

// users names the one pod that may have each claim which cannot be shared for now.
type users map[claimKey]string

type claimKey struct {
	kind claimKind
	name types.NamespacedName
}

type claimKind int

const (
	volumeClaim claimKind = iota
	deviceClaim
)

func (u users) taken(kind claimKind, claim types.NamespacedName, pod *Pod) bool {
	user, taken := u[claimKey{kind, claim}]
	return taken && user != pod.Name
}

func (s *Snapshot) soleUsers() users {
	u := users{}
	note := func(pod *Pod, running bool) {
		claim := func(kind claimKind, name types.NamespacedName) {
			if user, taken := u[claimKey{kind, name}]; running || !taken || pod.Name < user {
				u[claimKey{kind, name}] = pod.Name
			}
		}
		for _, name := range pod.Claims {
			if key := (types.NamespacedName{Namespace: pod.Shape.Namespace, Name: name}); s.Storage.Claims[key].OneUser != "" {
				claim(volumeClaim, key)
			}
		}
		for _, c := range pod.Shape.DeviceClaims {
			if c.Claim != "" && !running {
				claim(deviceClaim, types.NamespacedName{Namespace: pod.Shape.Namespace, Name: c.Claim})
			}
		}
	}
	for _, pod := range s.Pending {
		note(pod, false)
	}
	for _, node := range s.Nodes {
		for i := 0; len(u) > 0 && !node.Leaving && i < len(node.Pods); i++ {
			if !node.Pods[i].Terminating {
				note(node.Pods[i], true)
			}
		}
	}
	return u
}
