package bootstrap

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"

	"k8s.io/utils/cpuset"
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
		ReservedCPUs:      cmp.Or(k.ReservedCPUs, base.ReservedCPUs),
		KubeReserved:      merge(k.KubeReserved, base.KubeReserved),
		SystemReserved:    merge(k.SystemReserved, base.SystemReserved),
		EvictionHard:      merge(k.EvictionHard, base.EvictionHard),
	}
}

const cpuListForm = `a list of CPUs in quotes, such as "0-3" or "0,2"`

// hugeCPU finds a number that no machine has, and whose range would fill memory.
var hugeCPU = regexp.MustCompile(`\d{5}`)

// ParseCPUs returns the CPUs of a list such as 0-3,8, in order.
func ParseCPUs(list string) ([]int, error) {
	if list == "" {
		return nil, nil
	}
	if !hugeCPU.MatchString(list) {
		if set, err := cpuset.Parse(list); err == nil {
			return set.List(), nil
		}
	}
	return nil, fmt.Errorf("must be %s", cpuListForm)
}
