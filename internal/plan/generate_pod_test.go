package plan_test

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// The priority class and the runtime class that pods may name.
const (
	urgent, urgentPriority = "urgent", 100
	heavy                  = "heavy"
)

func heavyOverhead() corev1.ResourceList { return model.Resources{"cpu": 250}.List() }

func (d dice) pod(name string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespaces()[pick(d, 0, 0, 0, 1)], Name: name,
			Labels: map[string]string{"app": pick(d, "x", "y", "z"), "revision": pick(d, "1", "2")},
		},
		Spec: corev1.PodSpec{Tolerations: d.tolerations(), Affinity: &corev1.Affinity{}},
	}
	spec := &pod.Spec
	d.size(spec)
	if d.oneIn(4) {
		spec.NodeSelector = pick(d, map[string]string{pick(d, corev1.LabelArchStable, oldArchKey): "arm64"}, map[string]string{"team": pick(d, "red", "blue")})
	}
	if d.oneIn(4) {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  d.nodeSelector(),
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: d.nodeTerm()}}[:d.IntN(2)],
		}
	}
	for _, key := range []string{zoneKey, hostKey} {
		if d.oneIn(4) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, d.spread(pod, key))
		}
	}
	if d.oneIn(6) {
		required, preferred := d.podTerms(pod)
		spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required, PreferredDuringSchedulingIgnoredDuringExecution: preferred}
	}
	if d.oneIn(4) {
		required, preferred := d.podTerms(pod)
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required, PreferredDuringSchedulingIgnoredDuringExecution: preferred}
	}
	if d.oneIn(5) {
		spec.PriorityClassName, spec.Priority = urgent, new(int32(urgentPriority))
	}
	return pod
}

func (d dice) size(spec *corev1.PodSpec) {
	spec.Containers = containers(pick(d, 100, 500, 1000, 1500, 3000), pick(d, 256, 1024, 4096))
	switch main := &spec.Containers[0]; d.IntN(14) {
	case 0:
		main.Ports = []corev1.ContainerPort{{HostPort: 80, ContainerPort: 80}}
	case 1:
		main.Resources.Limits = model.Resources{widget: 1}.List()
		main.Resources.Requests[widget] = main.Resources.Limits[widget]
	case 2:
		spec.RuntimeClassName, spec.Overhead = new(heavy), heavyOverhead()
	case 3:
		spec.Resources = &corev1.ResourceRequirements{Requests: model.Resources{"cpu": 3500}.List()}
	case 4, 5:
		spec.InitContainers = containers(pick(d, 400, 2000), 128)
		if spec.InitContainers[0].Name = "first"; d.oneIn(2) {
			spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
	}
}

func (d dice) nodeSelector() *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{d.nodeTerm(), d.nodeTerm()}[:1+d.IntN(2)]}
}

func (d dice) nodeTerm() corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{pick(d,
		corev1.NodeSelectorRequirement{Key: zoneKey, Operator: pick(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{pick(d, "a", "b")}},
		corev1.NodeSelectorRequirement{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"amd64-4", "arm64-8"}},
		corev1.NodeSelectorRequirement{Key: karpv1.LabelCapacityType, Operator: corev1.NodeSelectorOpIn, Values: []string{"spot"}},
		corev1.NodeSelectorRequirement{Key: coresKey, Operator: pick(d, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{pick(d, "3", "5")}},
		corev1.NodeSelectorRequirement{Key: "team", Operator: pick(d, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
	)}}
}

func (d dice) selector(pod *corev1.Pod) (selector *metav1.LabelSelector, matchLabelKeys []string) {
	if d.oneIn(5) {
		matchLabelKeys = []string{"revision"}
	}
	own := pod.Labels["app"]
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(d, own, own, pick(d, "x", "y", "z"))}}, matchLabelKeys
}

func (d dice) spread(pod *corev1.Pod, key string) corev1.TopologySpreadConstraint {
	spread := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: pick[int32](d, 1, 1, 2), WhenUnsatisfiable: pick(d, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway),
		NodeAffinityPolicy: pick(d, nil, nil, new(corev1.NodeInclusionPolicyIgnore)), NodeTaintsPolicy: pick(d, nil, nil, new(corev1.NodeInclusionPolicyHonor)),
	}
	spread.LabelSelector, spread.MatchLabelKeys = d.selector(pod)
	if spread.WhenUnsatisfiable == corev1.DoNotSchedule && d.oneIn(5) {
		spread.MinDomains = new(pick[int32](d, 2, 4))
	}
	return spread
}

func (d dice) podTerms(pod *corev1.Pod) ([]corev1.PodAffinityTerm, []corev1.WeightedPodAffinityTerm) {
	term := corev1.PodAffinityTerm{TopologyKey: pick(d, zoneKey, hostKey)}
	term.LabelSelector, term.MatchLabelKeys = d.selector(pod)
	switch d.IntN(8) {
	case 0:
		term.Namespaces = namespaces()
	case 1:
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: pick(d, nil, map[string]string{"tier": pick(d, namespaces()...)})}
	}
	if d.oneIn(4) {
		return nil, []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: term}}
	}
	return []corev1.PodAffinityTerm{term}, nil
}
