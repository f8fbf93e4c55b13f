package model

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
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

// constrain adds to a shape what a pod's volumes ask for.
func (s Storage) constrain(shape *Shape, pod *Pod, users users) {
	for _, name := range pod.Claims {
		key := types.NamespacedName{Namespace: shape.Namespace, Name: name}
		volume, known := s.Claims[key]
		if !known && s.Complete {
			volume.Problem = "does not exist"
		} else if users.taken(volumeClaim, key, pod) && volume.Problem == "" {
			volume.Problem = volume.OneUser
		}
		if volume.Problem != "" && shape.Unsupported == "" {
			shape.Unsupported = fmt.Sprintf("its PersistentVolumeClaim %s %s", name, volume.Problem)
		}
		shape.VolumeTerms = shape.VolumeTerms.And(volume.Terms)
	}
	shape.Attachments = s.Attached(pod)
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

// ClaimsOf names the PersistentVolumeClaims that a pod of this name mounts, generic ephemeral ones included.
func ClaimsOf(pod string, volumes []corev1.Volume) []string {
	var names []string
	for i := range volumes {
		if v := &volumes[i]; v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		} else if v.Ephemeral != nil {
			names = append(names, pod+"-"+v.Name)
		}
	}
	return names
}
