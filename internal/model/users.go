package model

import "k8s.io/apimachinery/pkg/types"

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

// soleUsers gives each such claim to the pod that runs with it, or else to the first pending pod by name.
func (s *Snapshot) soleUsers() users {
	u := users{}
	for _, pod := range s.Pending {
		u.note(pod, s.Storage, false)
	}
	if len(u) == 0 {
		return u
	}
	for _, node := range s.Nodes {
		if node.Leaving {
			continue
		}
		for _, pod := range node.Pods {
			if !pod.Terminating {
				u.note(pod, s.Storage, true)
			}
		}
	}
	return u
}

func (u users) note(pod *Pod, storage Storage, running bool) {
	bid := func(key claimKey) {
		if user, taken := u[key]; running || !taken || pod.Name < user {
			u[key] = pod.Name
		}
	}
	for _, name := range pod.Claims {
		claim := types.NamespacedName{Namespace: pod.Shape.Namespace, Name: name}
		if storage.Claims[claim].OneUser != "" {
			bid(claimKey{volumeClaim, claim})
		}
	}
	for _, c := range pod.Shape.DeviceClaims {
		if c.Claim != "" && !running {
			bid(claimKey{deviceClaim, types.NamespacedName{Namespace: pod.Shape.Namespace, Name: c.Claim}})
		}
	}
}
