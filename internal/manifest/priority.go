package manifest

import (
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
)

// fillPriorities does what admission would for the pods that name a class, or none.
func (in *Input) fillPriorities() {
	const systemCritical = 2_000_000_000
	values := map[string]int32{"system-cluster-critical": systemCritical, "system-node-critical": systemCritical + 1000}
	for _, d := range in.Documents {
		if class, ok := d.Object.(*schedulingv1.PriorityClass); ok {
			values[class.Name] = class.Value
			if class.GlobalDefault {
				values[""] = class.Value
			}
		}
	}
	fill := func(spec *corev1.PodSpec) {
		if value, known := values[spec.PriorityClassName]; known && spec.Priority == nil {
			spec.Priority = &value
		}
	}
	for _, pod := range in.Objects.Pods {
		fill(&pod.Spec)
	}
	for _, workload := range in.Objects.Workloads {
		fill(&workload.Template.Spec)
	}
}
