package taint

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// Life says who puts a taint of this kind on a node, and what takes it off.
func (k Kind) Life() (owner, removal string) {
	switch k {
	case KindUnregistered:
		return "the kubelet, from user data", "Tenon, when it registers the node"
	case KindStartup:
		return "the node's start-up", "its agent, once that runs on the node"
	case KindEphemeral:
		return "Kubernetes", "Kubernetes, once the node is ready"
	case KindReserved:
		return "Tenon, for the pods planned here", "Tenon, once those pods have landed or the reservation times out"
	case KindDisrupted:
		return "Tenon, for a removal", "a roll-back; otherwise it goes with the node"
	case KindPool:
		return "the NodePool", "nothing: it stays"
	case KindCordon:
		return "a person or tool that cordoned the node", "kubectl uncordon; never Tenon"
	case KindCondition:
		return "Kubernetes, for trouble on the node", "Kubernetes, once the trouble has passed"
	default:
		return "an agent or a person; no pool declares it", "whoever added it"
	}
}

// LooksLikeStartup reports whether t is one that a well-known agent removes.
func LooksLikeStartup(t corev1.Taint) bool { return isKnownStartup(t.Key) }

// Remedy says how a pod gets past a taint that is among its pool's taints.
func Remedy(t corev1.Taint) string {
	if LooksLikeStartup(t) {
		return "move " + t.Key + " from the pool's taints to its startupTaints"
	}
	return "add " + TolerationFor(t) + " to the pod's tolerations"
}

// TolerationFor spells the narrowest toleration of t in YAML.
func TolerationFor(t corev1.Taint) string {
	if t.Value == "" {
		return fmt.Sprintf("{key: %s, operator: Exists, effect: %s}", t.Key, t.Effect)
	}
	return fmt.Sprintf("{key: %s, value: %q, effect: %s}", t.Key, t.Value, t.Effect)
}

// namesAgent reports whether a DaemonSet's name is that of the well-known agent that removes t, as cilium or ebs-csi-node.
func namesAgent(t corev1.Taint, daemonSet string) bool {
	domain, _, _ := strings.Cut(t.Key, "/")
	words := strings.Split(domain, ".")
	switch {
	case !isKnownStartup(t.Key) || len(words) < 2:
		return false
	case words[1] == "csi":
		return strings.Contains(daemonSet, words[0]+"-csi")
	default:
		project := words[len(words)-2]
		return slices.Contains([]string{project, project + "-agent", project + "-node", project + "-cni", project + "-cni-node"}, daemonSet)
	}
}

// Removers returns the DaemonSets that may be the ones to remove a startup taint: those that have its agent's name,
// or else those that tolerate it by its key.
func Removers(t corev1.Taint, daemonSets []model.DaemonSet) (removers []model.DaemonSet) {
	var tolerating []model.DaemonSet
	for _, d := range daemonSets {
		if namesAgent(t, d.Name) {
			removers = append(removers, d)
		} else if !strings.HasPrefix(t.Key, prefixKubernetes) && slices.ContainsFunc(d.Shape.Tolerations, func(own corev1.Toleration) bool { return own.Key == t.Key }) {
			tolerating = append(tolerating, d)
		}
	}
	if len(removers) == 0 {
		return tolerating
	}
	return removers
}
