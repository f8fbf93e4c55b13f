package deviceplugin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// GroupOf returns a pool's group, given whether its class's OS bundles the
// plugin. It reports false if none of the pool's nodes could need the DaemonSet.
func GroupOf(pool *model.Pool, bundled bool) (Group, bool) {
	if bundled || !LaunchesNVIDIA(pool) {
		return Group{}, false
	}
	scope := model.Requirements{model.In(karpv1.LabelNodePool, pool.Name)}
	for _, key := range classLabels() {
		if class, ok := pool.Labels[key]; ok {
			scope = append(scope, model.In(key, class))
		}
	}
	group := Group{Name: pool.Name, Taints: slices.Concat(pool.Taints, pool.StartupTaints)}
	for _, hardware := range nvidiaHardware(pool.InstanceTypes) {
		group.Nodes = append(group.Nodes, slices.Concat(scope, model.Requirements{hardware, notWindows()}))
	}
	return group, true
}

// LaunchesNVIDIA reports whether a pool can launch an NVIDIA node that does not
// run Windows. Prices, limits and passing shortages make no difference.
func LaunchesNVIDIA(pool *model.Pool) bool {
	narrowed := *pool
	narrowed.Requirements = append(slices.Clone(pool.Requirements), notWindows())
	narrowed.InstanceTypes = slices.DeleteFunc(slices.Clone(pool.InstanceTypes), func(t *model.InstanceType) bool { return !IsNVIDIA(t) })
	return fit.CanLaunch(&narrowed)
}

// nvidiaHardware returns alternatives that tell NVIDIA nodes from the others.
// The manufacturer's label stays true as a catalog grows, so only the types
// that lack it are named.
func nvidiaHardware(types []*model.InstanceType) []model.Requirement {
	var labelled bool
	var names []string
	for _, t := range types {
		if t.Labels[awsv1.LabelGPUManufacturer] == manufacturerNVIDIA {
			labelled = true
		} else if IsNVIDIA(t) {
			names = append(names, t.Name)
		}
	}
	var alternatives []model.Requirement
	if labelled {
		alternatives = append(alternatives, model.In(awsv1.LabelGPUManufacturer, manufacturerNVIDIA))
	}
	if len(names) > 0 {
		alternatives = append(alternatives, model.In(corev1.LabelInstanceTypeStable, sortedSet(names)...))
	}
	return alternatives
}

func notWindows() model.Requirement {
	return model.Requirement{Key: corev1.LabelOSStable, Operator: corev1.NodeSelectorOpNotIn, Values: []string{string(corev1.Windows)}}
}

// classLabels are the keys under which a node names its class.
func classLabels() []string {
	ec2 := karpv1.NodeClassReference{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass}
	kwok := karpv1.NodeClassReference{Group: kwokv1alpha1.Group, Kind: kwokv1alpha1.KindKWOKNodeClass}
	return []string{ec2.LabelKey(), kwok.LabelKey()}
}
