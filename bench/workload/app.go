package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tenon.sh/tenon/internal/model"
)

// size is what one pod requests.
type size struct{ milliCPU, mebibytes, gpus int64 }

// rules are the ways in which a pod is placed relative to the others of its group.
type rules struct{ zoneSpread, hostSpread, sameZone, onePerHost bool }

// app is a set of identical pods.
type app struct {
	name     string
	replicas int
	size
	rules
	// group joins several apps under the same rules. Without one, an app is its own group.
	group string
}

// daemons are the agents of a typical node. They make every extra node cost something.
func daemons() []app {
	return []app{
		{name: "cni", size: size{milliCPU: 50, mebibytes: 64}},
		{name: "kube-proxy", size: size{milliCPU: 100, mebibytes: 64}},
		{name: "csi-node", size: size{milliCPU: 30, mebibytes: 120}},
		{name: "logs", size: size{milliCPU: 100, mebibytes: 200}},
		{name: "metrics", size: size{milliCPU: 50, mebibytes: 100}},
	}
}

func (a app) deployment() *appsv1.Deployment {
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: a.name, Namespace: metav1.NamespaceDefault},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(a.replicas)), Selector: selecting("app", a.name), Template: a.template()},
	}
}

func (a app) daemonSet() *appsv1.DaemonSet {
	template := a.template()
	template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return &appsv1.DaemonSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
		ObjectMeta: metav1.ObjectMeta{Name: a.name, Namespace: metav1.NamespaceDefault},
		Spec:       appsv1.DaemonSetSpec{Selector: selecting("app", a.name), Template: template},
	}
}

func (a app) template() corev1.PodTemplateSpec {
	labels, group := map[string]string{"app": a.name}, selecting("app", a.name)
	if a.group != "" {
		labels["group"], group = a.group, selecting("group", a.group)
	}
	spec := a.podSpec()
	a.constrain(&spec, group)
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec}
}

func (s size) podSpec() corev1.PodSpec {
	requests := model.Resources{corev1.ResourceCPU: s.milliCPU, corev1.ResourceMemory: s.mebibytes << 20, model.ResourceNVIDIAGPU: s.gpus}
	spec := corev1.PodSpec{Containers: []corev1.Container{{
		Name: "main", Image: "pause", Resources: corev1.ResourceRequirements{Requests: requests.List()},
	}}}
	if s.gpus > 0 {
		spec.Containers[0].Resources.Limits = model.Resources{model.ResourceNVIDIAGPU: s.gpus}.List()
		spec.Tolerations = []corev1.Toleration{{
			Key: string(model.ResourceNVIDIAGPU), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule,
		}}
	}
	return spec
}

func (r rules) constrain(spec *corev1.PodSpec, group *metav1.LabelSelector) {
	spread := func(key string) {
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: group,
		})
	}
	terms := func(key string) []corev1.PodAffinityTerm {
		return []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: group}}
	}
	if r.zoneSpread {
		spread(corev1.LabelTopologyZone)
	}
	if r.hostSpread {
		spread(corev1.LabelHostname)
	}
	if r.sameZone {
		spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(corev1.LabelTopologyZone)}}
	}
	if r.onePerHost {
		spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(corev1.LabelHostname)}
	}
}

func selecting(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}
