package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
)

// Attachments counts volumes by CSI driver.
type Attachments map[string]int64

// Volume is what a PersistentVolumeClaim asks of the node that mounts it.
type Volume struct {
	Terms NodeTerms
	// Driver is empty if no attach limit applies.
	Driver string
	// Problem says why kube-scheduler would put the claim's pod on no node at all.
	Problem string
	// OneUser, if set, is the problem of every pod but the first that mounts the claim.
	OneUser string
}

// Storage is what planning knows of volumes. The zero value constrains nothing.
type Storage struct {
	Claims map[types.NamespacedName]Volume
	// Complete means that a claim that is not listed does not exist.
	Complete bool
	// Limits has each node's attach limits, by its name.
	Limits map[string]Attachments
}

// ResolvedPending returns the pending pods, each resolved. Of those that share a claim for one user, the first by name gets it.
func (s *Snapshot) ResolvedPending() []*Pod {
	var users map[types.NamespacedName]string
	note := func(pod *Pod, running bool) {
		for _, name := range pod.Claims {
			key := types.NamespacedName{Namespace: pod.Shape.Namespace, Name: name}
			if user, taken := users[key]; s.Storage.Claims[key].OneUser != "" && (running || !taken || pod.Name < user) {
				if users == nil {
					users = map[types.NamespacedName]string{}
				}
				users[key] = pod.Name
			}
		}
	}
	for _, pod := range s.Pending {
		note(pod, false)
	}
	for _, node := range s.Nodes {
		for i := 0; users != nil && !node.Leaving && i < len(node.Pods); i++ {
			if !node.Pods[i].Terminating {
				note(node.Pods[i], true)
			}
		}
	}
	resolved := make([]*Pod, len(s.Pending))
	for i, pod := range s.Pending {
		resolved[i] = s.Storage.resolve(pod, users)
	}
	return resolved
}

// Resolve returns the pod with a shape that has what its volumes ask for.
func (s Storage) Resolve(pod *Pod) *Pod { return s.resolve(pod, nil) }

func (s Storage) resolve(pod *Pod, users map[types.NamespacedName]string) *Pod {
	if len(pod.Claims) == 0 {
		return pod
	}
	resolved, shape := *pod, *pod.Shape
	for _, name := range pod.Claims {
		key := types.NamespacedName{Namespace: shape.Namespace, Name: name}
		volume, known := s.Claims[key]
		if user, taken := users[key]; !known && s.Complete {
			volume.Problem = "does not exist"
		} else if taken && user != pod.Name && volume.Problem == "" {
			volume.Problem = volume.OneUser
		}
		if volume.Problem != "" && shape.Unsupported == "" {
			shape.Unsupported = fmt.Sprintf("its PersistentVolumeClaim %s %s", name, volume.Problem)
		}
		shape.VolumeTerms = shape.VolumeTerms.And(volume.Terms)
	}
	shape.Attachments = s.Attached(pod)
	digest := sha256.Sum256(fmt.Append(nil, shape.ID, shape.VolumeTerms, shape.Attachments, shape.Unsupported))
	shape.ID, resolved.Shape = hex.EncodeToString(digest[:8]), &shape
	return &resolved
}

// Attached counts the distinct volumes of some pods.
func (s Storage) Attached(pods ...*Pod) Attachments {
	attached, seen := Attachments{}, map[types.NamespacedName]bool{}
	for _, pod := range pods {
		for _, name := range pod.Claims {
			key := types.NamespacedName{Namespace: pod.Shape.Namespace, Name: name}
			if driver := s.Claims[key].Driver; driver != "" && !seen[key] {
				seen[key] = true
				attached[driver]++
			}
		}
	}
	return attached
}
