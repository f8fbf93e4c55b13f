package taint

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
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
