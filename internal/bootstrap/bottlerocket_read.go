package bootstrap

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"tenon.sh/tenon/internal/taint"
)

const (
	// defaultGPUReplicas is what Bottlerocket shares a GPU into where no number is set.
	defaultGPUReplicas = 2
	// maxCount keeps a number of pods or replicas from overflowing when it is multiplied.
	maxCount = 1 << 31
)

func readBottlerocket(data []byte) (Node, error) {
	tree, err := parseTOML(string(data))
	if err != nil {
		return Node{}, err
	}
	node := bottlerocketNode(tree)
	return node, tree.err
}

// bottlerocketNode leaves any fault in tree.err.
func bottlerocketNode(tree *tomlTree) Node {
	kubernetes := tree.table("settings", "kubernetes")
	node := Node{
		Labels: kubernetes.table("node-labels").strings(),
		Kubelet: Kubelet{
			KubeReserved:   kubernetes.table("kube-reserved").strings(),
			SystemReserved: kubernetes.table("system-reserved").strings(),
			EvictionHard:   kubernetes.table("eviction-hard").strings(),
		},
		GPU: bottlerocketGPU(tree.table("settings", "kubelet-device-plugins", "nvidia")),
	}
	if pods, set := tomlCount(kubernetes, "max-pods"); set {
		node.Kubelet.MaxPods = &pods
	}

	node.Kubelet.ReservedCPUs, _ = tomlValue[string](kubernetes, "reserved-cpus", cpuListForm)
	if _, err := ParseCPUs(node.Kubelet.ReservedCPUs); err != nil {
		tree.refuse(kubernetes.at("reserved-cpus"), err.Error())
	}
	checkAmounts(kubernetes)
	warnOfMisplacedKeys(tree)

	checkLabels(kubernetes.table("node-labels"))
	node.Taints = readTaints(kubernetes.table("node-taints"))
	return node
}

func checkLabels(labels tomlTable) {
	values := labels.strings()
	for _, key := range labels.keys() {
		switch {
		case len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(values[key])) > 0:
			labels.tree.refuse(labels.at(key), "is not a valid label; its key and value may hold letters, digits, '-', '_' and '.'")
		case marksProgress(key):
			labels.tree.refuse(labels.at(key), forgedLabel)
		case !KubeletMaySet(key):
			labels.tree.refuse(labels.at(key), "would keep the kubelet from starting; set it in "+poolLabelsField)
		}
	}
}

func readTaints(taints tomlTable) (read []corev1.Taint) {
	for _, key := range taints.keys() {
		for _, value := range asList(taints.entries(false)[key]) {
			text, _ := value.(string)
			t, err := taint.Parse(key + "=" + text)
			if err != nil {
				taints.tree.refuse(taints.at(key), `must be like "value:NoSchedule"`)
			}
			read = append(read, t)
		}
	}
	return read
}

var (
	quantityForm   = regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$`)
	percentageForm = regexp.MustCompile(`^(100(\.0*)?|\d{1,2}(\.\d*)?|\.\d+)%$`)
)

// checkAmounts refuses, at its place, a figure that the planner could not read.
func checkAmounts(kubernetes tomlTable) {
	for _, name := range []string{"kube-reserved", "system-reserved"} {
		table := kubernetes.table(name)
		for _, key := range []string{"cpu", "memory", "ephemeral-storage"} {
			if text, set := table.strings()[key]; set && !quantityForm.MatchString(text) {
				table.tree.refuse(table.at(key), `must be a quantity such as "500m", "1Gi" or "1G"`)
			}
		}
	}
	table := kubernetes.table("eviction-hard")
	for _, key := range []string{"memory.available", "nodefs.available"} {
		if text, set := table.strings()[key]; set && !quantityForm.MatchString(text) && !percentageForm.MatchString(text) {
			table.tree.refuse(table.at(key), `must be a quantity such as "500Mi", or a percentage up to "100%"`)
		}
	}
}

func bottlerocketGPU(plugin tomlTable) GPU {
	if enabled, set := tomlValue[bool](plugin, "enabled", "true or false"); set && !enabled {
		return GPU{}
	}
	gpu := GPU{Bundled: true}
	strategy, _ := tomlValue[string](plugin, "device-sharing-strategy", "a string in quotes")
	warnOfGPUSlips(plugin, strategy)
	if strategy != "time-slicing" && strategy != "mps" {
		return gpu
	}
	sharing := plugin.table(strategy)
	gpu.Replicas, gpu.Renamed = defaultGPUReplicas, strategy == "time-slicing"
	if replicas, set := tomlCount(sharing, "replicas"); set {
		gpu.Replicas = replicas
	}
	if renamed, set := tomlValue[bool](sharing, "rename-by-default", "true or false"); set {
		gpu.Renamed = renamed
	}
	return gpu
}

func tomlCount(table tomlTable, key string) (int64, bool) {
	const want = "a whole number of 0 or more, without quotes"
	count, set := tomlValue[int64](table, key, want)
	if count < 0 || count >= maxCount {
		table.tree.refuse(table.at(key), "must be "+want)
	}
	return count, set
}
