package taint

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// isKnownStartup knows the keys that network, storage and mesh agents remove once they run.
func isKnownStartup(key string) bool {
	switch key {
	case corev1.TaintNodeNetworkUnavailable, // Calico, Flannel and cloud routes
		"cni.istio.io/not-ready":
		return true
	}
	// Cilium and the CSI drivers share one convention, as in ebs.csi.aws.com/agent-not-ready.
	// The prefixes are those that Cluster Autoscaler has taught every other agent.
	domain, name, _ := strings.Cut(key, "/")
	if name == "agent-not-ready" || domain == "startup-taint.cluster-autoscaler.kubernetes.io" || domain == "ignore-taint.cluster-autoscaler.kubernetes.io" {
		return true
	}
	// These projects leave the name to whoever installs them.
	return strings.HasSuffix(name, "not-ready") && slices.ContainsFunc(
		[]string{".cilium.io", ".istio.io", ".linkerd.io", ".projectcalico.org", ".kuma.io", ".csi.storage.gke.io", ".csi.azure.com", ".csi.aws.com"},
		func(project string) bool { return strings.HasSuffix("."+domain, project) })
}

// LooksLikeStartup reports whether t is one that a well-known agent removes.
func LooksLikeStartup(t corev1.Taint) bool { return isKnownStartup(t.Key) }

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
