package bootstrap

import (
	"cmp"
	"maps"

	"k8s.io/utils/ptr"

	awsv1 "tenon.sh/tenon/api/aws/v1"
)

// DeclaredKubelet is what spec.kubelet says.
func DeclaredKubelet(class *awsv1.EC2NodeClass) Kubelet {
	spec := kubeletOf(class)
	declared := Kubelet{
		PodsPerCore:  int64(ptr.Deref(spec.PodsPerCore, 0)),
		KubeReserved: spec.KubeReserved, SystemReserved: spec.SystemReserved, EvictionHard: spec.EvictionHard,
	}
	if spec.MaxPods != nil {
		declared.MaxPods = new(int64(*spec.MaxPods))
	}
	return declared
}

// over returns k with its gaps filled from base.
func (k Kubelet) over(base Kubelet) Kubelet {
	merge := func(upper, lower map[string]string) map[string]string {
		if len(lower) == 0 {
			return upper
		}
		merged := maps.Clone(lower)
		maps.Copy(merged, upper)
		return merged
	}
	return Kubelet{
		MaxPods:           cmp.Or(k.MaxPods, base.MaxPods),
		MaxPodsExpression: cmp.Or(k.MaxPodsExpression, base.MaxPodsExpression),
		PodsPerCore:       cmp.Or(k.PodsPerCore, base.PodsPerCore),
		KubeReserved:      merge(k.KubeReserved, base.KubeReserved),
		SystemReserved:    merge(k.SystemReserved, base.SystemReserved),
		EvictionHard:      merge(k.EvictionHard, base.EvictionHard),
	}
}
