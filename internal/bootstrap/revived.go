package bootstrap

import (
	"slices"
	"strings"

	awsv1 "tenon.sh/tenon/api/aws/v1"
)

// Revived tells of the settings in a class that Karpenter v1.14 drops or overwrites, and that Tenon puts into effect.
// Nodes that are launched after a switch differ from the earlier ones in these.
func Revived(class *awsv1.EC2NodeClass) (warnings []Warning) {
	revive := func(key string) {
		warnings = append(warnings, Warning{
			Key:     key,
			Message: "has no effect under Karpenter, and takes effect on the nodes that Tenon launches; remove it, unless that is what you want",
		})
	}
	spec := kubeletOf(class)
	switch class.Family() {
	case awsv1.AMIFamilyBottlerocket:
		if len(spec.ClusterDNS) > 1 {
			revive("spec.kubelet.clusterDNS[1]")
		}
		if tree, err := parseTOML(userDataOf(class)); err == nil {
			for _, key := range revivedInBottlerocket(tree.table("settings", "kubernetes"), spec) {
				revive("settings.kubernetes." + key)
			}
		}
	case awsv1.AMIFamilyAL2023:
		// Karpenter's own NodeConfig comes last and always has these two. A flag beats it under either.
		text := userDataOf(class)
		if node, err := Preview(class); err == nil && spec.MaxPods == nil && node.Kubelet.MaxPods != nil && !strings.Contains(text, "--max-pods") {
			revive(pathConfig + ".maxPods")
		}
		if len(spec.ClusterDNS) == 0 && strings.Contains(text, "clusterDNS") {
			revive(pathConfig + ".clusterDNS")
		}
	default:
	}
	return warnings
}

func revivedInBottlerocket(kubernetes tomlTable, spec *awsv1.KubeletConfiguration) (keys []string) {
	// Karpenter replaces each of these tables whole if spec.kubelet has it.
	tables := map[string]map[string]string{
		"kube-reserved": spec.KubeReserved, "system-reserved": spec.SystemReserved, "eviction-hard": spec.EvictionHard,
		"eviction-soft": spec.EvictionSoft, "eviction-soft-grace-period": spec.EvictionSoftGracePeriod,
	}
	for _, key := range kubernetes.keys() {
		declared, isTable := tables[key]
		switch {
		case isTable:
			for _, entry := range kubernetes.table(key).keys() {
				if _, owned := declared[entry]; len(declared) > 0 && !owned {
					keys = append(keys, key+"."+dotted([]string{entry}))
				}
			}
		case key == "max-pods" && spec.MaxPods != nil, key == "cluster-dns-ip" && len(spec.ClusterDNS) > 0:
		case !karpenterKeeps(key) && key == strings.ToLower(key):
			keys = append(keys, key)
		}
	}
	return keys
}

// karpenterKeeps also has the keys that both overwrite, since nothing changes for those.
func karpenterKeeps(key string) bool {
	for _, prefix := range []string{"container-log-", "cpu-manager-", "topology-manager-", "shutdown-grace-period"} {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return slices.Contains([]string{
		"cluster-name", "api-server", "cluster-certificate", "node-taints", "node-labels",
		"eviction-max-pod-grace-period", "cpu-cfs-quota-enforced", "image-gc-high-threshold-percent", "image-gc-low-threshold-percent",
		"cloud-provider", "cluster-domain", "credential-providers", "static-pods", "allowed-unsafe-sysctls", "server-tls-bootstrap",
		"registry-qps", "registry-burst", "event-qps", "event-burst", "kube-api-qps", "kube-api-burst", "memory-manager-policy",
		"seccomp-default", "pod-pids-limit", "ids-per-pod", "device-ownership-from-security-context", "single-process-oom-kill",
		"hostname-override-source", "log-level",
	}, key)
}
