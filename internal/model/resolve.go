package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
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

// WithoutHostSpreads returns a pod, which must be resolved, without its spreads over hosts.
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
