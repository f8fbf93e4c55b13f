package bootstrap

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/pelletier/go-toml/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	awsv1 "tenon.sh/tenon/api/aws/v1"
)

// AnnotationUserDataLabels on a class says what becomes of the node-labels in its
// Bottlerocket user data: "merge", the default, or "overwrite".
const AnnotationUserDataLabels = "tenon.sh/user-data-labels"

const poolLabelsField = "the NodePool's spec.template.metadata.labels"

func renderBottlerocket(request Request) (UserData, error) {
	tree, err := parseTOML(userDataOf(request.Class))
	if err != nil {
		return UserData{}, err
	}
	kubernetes := tree.table("settings", "kubernetes")
	kubernetes.own("cluster-name", request.Cluster.Name, "--cluster-name")
	kubernetes.own("api-server", request.Cluster.Endpoint, "--cluster-endpoint")
	kubernetes.own("cluster-certificate", request.Cluster.CABundle, "--cluster-ca-bundle")
	overwriteTaints(kubernetes, request.Taints.AtBoot())
	if err := mergeLabels(kubernetes.table("node-labels"), request); err != nil {
		return UserData{}, err
	}
	mergeKubelet(kubernetes, kubeletOf(request.Class))
	if request.DefaultMaxPods > 0 {
		kubernetes.suggest("max-pods", request.DefaultMaxPods)
	}
	if request.Cluster.DNS != "" {
		kubernetes.suggest("cluster-dns-ip", request.Cluster.DNS)
	}
	if request.Class.Spec.InstanceStorePolicy == awsv1.InstanceStorePolicyRAID0 {
		mountInstanceStorage(tree.table("settings", "bootstrap-commands", "000-mount-instance-storage"), request.Class)
	}

	// Reading the merged tree finds what would stop the node, at its place in the user's text.
	bottlerocketNode(tree)
	if tree.err != nil {
		return UserData{}, tree.err
	}
	data, err := toml.Marshal(tree.root)
	return UserData{Data: data, Warnings: tree.warnings}, err
}

// overwriteTaints replaces the table whole: a taint that the planner cannot see strands pods.
func overwriteTaints(kubernetes tomlTable, taints []corev1.Taint) {
	ours := map[string]any{}
	for _, t := range taints {
		list, _ := ours[t.Key].([]any)
		ours[t.Key] = append(list, t.Value+":"+string(t.Effect))
	}
	const dropped = "is dropped; set it in the NodePool's spec.template.spec.taints or startupTaints"
	written, set := kubernetes.entries(false)["node-taints"]
	theirs, isTable := written.(map[string]any)
	if set && !isTable {
		kubernetes.warn("node-taints", dropped)
	}
	for _, key := range slices.Sorted(maps.Keys(theirs)) {
		kept, _ := ours[key].([]any)
		for _, value := range asList(theirs[key]) {
			if text, isText := value.(string); !isText || !slices.Contains(kept, any(text)) {
				kubernetes.table("node-taints").warn(key, fmt.Sprintf("%q %s", fmt.Sprint(value), dropped))
			}
		}
	}
	kubernetes.entries(true)["node-taints"] = ours
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

func mergeLabels(labels tomlTable, request Request) error {
	switch mode := request.Class.Annotations[AnnotationUserDataLabels]; mode {
	case "", "merge":
	case "overwrite":
		for _, key := range labels.keys() {
			if _, ours := request.Labels[key]; !ours {
				labels.warn(key, "is dropped, as "+AnnotationUserDataLabels+" asks; set it in "+poolLabelsField)
				delete(labels.entries(false), key)
			}
		}
	default:
		return fmt.Errorf("metadata.annotations: %s is %q; write merge or overwrite", AnnotationUserDataLabels, mode)
	}
	for _, key := range slices.Sorted(maps.Keys(request.Labels)) {
		labels.own(key, request.Labels[key], poolLabelsField)
	}
	return nil
}

// mergeKubelet owns exactly the keys that spec.kubelet sets, down to single entries of its maps.
func mergeKubelet(kubernetes tomlTable, spec *awsv1.KubeletConfiguration) {
	own := func(key string, value any, field string) { kubernetes.own(key, value, "spec.kubelet."+field) }
	ownEach := func(key string, values map[string]string, field string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			kubernetes.table(key).own(name, values[name], "spec.kubelet."+field)
		}
	}
	if spec.MaxPods != nil {
		own("max-pods", int64(*spec.MaxPods), "maxPods")
	}
	if dns := spec.ClusterDNS; len(dns) == 1 {
		own("cluster-dns-ip", dns[0], "clusterDNS")
	} else if len(dns) > 1 {
		own("cluster-dns-ip", dns, "clusterDNS")
	}
	if spec.CPUCFSQuota != nil {
		own("cpu-cfs-quota-enforced", *spec.CPUCFSQuota, "cpuCFSQuota")
	}
	if spec.EvictionMaxPodGracePeriod != nil {
		own("eviction-max-pod-grace-period", int64(*spec.EvictionMaxPodGracePeriod), "evictionMaxPodGracePeriod")
	}
	// Every release takes these two as strings; only later ones as integers.
	if percent := spec.ImageGCHighThresholdPercent; percent != nil {
		own("image-gc-high-threshold-percent", strconv.Itoa(int(*percent)), "imageGCHighThresholdPercent")
	}
	if percent := spec.ImageGCLowThresholdPercent; percent != nil {
		own("image-gc-low-threshold-percent", strconv.Itoa(int(*percent)), "imageGCLowThresholdPercent")
	}
	ownEach("kube-reserved", spec.KubeReserved, "kubeReserved")
	ownEach("system-reserved", spec.SystemReserved, "systemReserved")
	ownEach("eviction-hard", spec.EvictionHard, "evictionHard")
	ownEach("eviction-soft", spec.EvictionSoft, "evictionSoft")
	periods := maps.Clone(spec.EvictionSoftGracePeriod)
	for signal, text := range periods {
		if period, err := time.ParseDuration(text); err == nil {
			periods[signal] = period.String()
		}
	}
	ownEach("eviction-soft-grace-period", periods, "evictionSoftGracePeriod")
	if spec.PodsPerCore != nil && *spec.PodsPerCore > 0 {
		kubernetes.tree.warnings = append(kubernetes.tree.warnings,
			Warning{Key: "spec.kubelet.podsPerCore", Message: "is dropped, since Bottlerocket has no such setting; set spec.kubelet.maxPods"})
	}
}

func mountInstanceStorage(command tomlTable, class *awsv1.EC2NodeClass) {
	bind := []string{"apiclient", "ephemeral-storage", "bind"}
	_, release, _ := class.Alias()
	if known, err := version.ParseGeneric(release); release != "latest" && (err != nil || known.LessThan(version.MajorMinor(1, 46))) {
		// Only from 1.46 on does bind choose its own directories.
		bind = append(bind, "--dirs", "/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods")
	}
	const source = "another name; spec.instanceStorePolicy uses this one"
	command.own("commands", [][]string{{"apiclient", "ephemeral-storage", "init"}, bind}, source)
	command.own("mode", "always", source)
	command.own("essential", true, source)
}
