package plan_test

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

const (
	zoneKey = corev1.LabelTopologyZone
	hostKey = corev1.LabelHostname
	gib     = 1 << 30
)

// world is a small random cluster that mixes every rule.
type world struct {
	ingest.Objects
	types []*model.InstanceType
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

func generate(seed uint64) world {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	w := world{types: d.instanceTypes()}
	for i := range 1 + d.IntN(3) {
		w.NodePools = append(w.NodePools, d.pool(fmt.Sprintf("pool-%d", i)))
	}
	for i := range d.IntN(3) {
		spec := corev1.PodSpec{Containers: containers(pick(d, 100, 300), 128), Tolerations: d.tolerations()}
		if d.oneIn(2) {
			spec.NodeSelector = map[string]string{corev1.LabelArchStable: "arm64"}
		}
		if d.oneIn(4) {
			spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}}
		}
		w.DaemonSets = append(w.DaemonSets, &appsv1.DaemonSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprintf("daemon-%d", i)},
			Spec:       appsv1.DaemonSetSpec{Template: corev1.PodTemplateSpec{Spec: spec}},
		})
	}
	for i := range d.IntN(3) {
		node := d.node(fmt.Sprintf("node-%d", i), pick(d, w.types...))
		w.Nodes = append(w.Nodes, node)
		if d.oneIn(2) {
			pod := d.pod(node.Name + "-resident")
			pod.Spec.NodeName, pod.Spec.Containers = node.Name, containers(200, 128)
			w.Pods = append(w.Pods, pod)
		}
	}
	for i := range 1 + d.IntN(4) {
		template := d.pod("")
		for n := range 1 + d.IntN(4) {
			pod := template.DeepCopy()
			pod.Name = fmt.Sprintf("work-%d-%d", i, n)
			w.Pods = append(w.Pods, pod)
		}
	}
	return w
}

func (d dice) instanceTypes() []*model.InstanceType {
	var types []*model.InstanceType
	for _, arch := range []string{"amd64", "arm64"} {
		for _, cpus := range []int64{2, 4, 8} {
			name, memory := fmt.Sprintf("%s-%d", arch, cpus), cpus*pick[int64](d, 2, 4)*gib
			t := &model.InstanceType{
				Name:        name,
				Labels:      map[string]string{corev1.LabelInstanceTypeStable: name, corev1.LabelArchStable: arch},
				Capacity:    model.Resources{"cpu": cpus * 1000, "memory": memory, "pods": cpus * 3},
				Allocatable: model.Resources{"cpu": cpus*1000 - 100, "memory": memory - gib/2, "pods": cpus * 3},
			}
			for _, zone := range []string{"a", "b", "c"} {
				for _, capacityType := range []string{"on-demand", "spot"} {
					if zone == "a" || !d.oneIn(6) {
						t.Offerings = append(t.Offerings, model.Offering{
							Zone: zone, CapacityType: capacityType, Price: model.Price(cpus * int64(80+d.IntN(40))), Unavailable: d.oneIn(12),
							Labels: map[string]string{zoneKey: zone, karpv1.LabelCapacityType: capacityType},
						})
					}
				}
			}
			types = append(types, t)
		}
	}
	return types
}

func (d dice) pool(name string) *karpv1.NodePool {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	spec := &pool.Spec.Template.Spec
	spec.NodeClassRef = karpv1.NodeClassReference{Group: "test", Kind: "Class", Name: "default"}
	for _, r := range []karpv1.Requirement{
		{Key: zoneKey, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"c"}},
		{Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"amd64"}},
		{Key: "team", Operator: corev1.NodeSelectorOpIn, Values: []string{"red", "blue"}},
	} {
		if d.oneIn(3) {
			spec.Requirements = append(spec.Requirements, r)
		}
	}
	spec.Taints = d.taints()
	if d.oneIn(3) {
		pool.Spec.Weight = new(int32(10))
	}
	if d.oneIn(4) {
		pool.Spec.Limits = corev1.ResourceList{pick[corev1.ResourceName](d, "cpu", "cpu", "nodes"): *resource.NewQuantity(pick[int64](d, 2, 6, 12), resource.DecimalSI)}
	}
	return pool
}

func (d dice) taints() []corev1.Taint {
	if !d.oneIn(4) {
		return nil
	}
	return []corev1.Taint{{Key: "dedicated", Effect: pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)}}
}

func (d dice) tolerations() []corev1.Toleration {
	if d.oneIn(2) {
		return nil
	}
	return []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
}

func (d dice) node(name string, t *model.InstanceType) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			hostKey: name, zoneKey: pick(d, "a", "b", "c"), corev1.LabelArchStable: t.Labels[corev1.LabelArchStable],
		}},
		Spec:   corev1.NodeSpec{Taints: d.taints()},
		Status: corev1.NodeStatus{Capacity: t.Capacity.List(), Allocatable: t.Allocatable.List()},
	}
}

func containers(millicores, mebibytes int) []corev1.Container {
	requests := model.Resources{"cpu": int64(millicores), "memory": int64(mebibytes) << 20}
	return []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: requests.List()}}}
}

func (d dice) pod(name string) *corev1.Pod {
	apps := []string{"x", "y", "z"}
	app := pick(d, apps...)
	selector := func() *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(d, app, app, pick(d, apps...))}}
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"app": app}},
		Spec: corev1.PodSpec{
			Containers:  containers(pick(d, 100, 500, 1000, 1500, 3000), pick(d, 256, 1024, 4096)),
			Tolerations: d.tolerations(),
			Affinity:    &corev1.Affinity{},
		},
	}
	spec := &pod.Spec
	if d.oneIn(4) {
		spec.NodeSelector = pick(d, map[string]string{corev1.LabelArchStable: "arm64"}, map[string]string{"team": pick(d, "red", "blue")})
	}
	if d.oneIn(4) {
		term := func() corev1.NodeSelectorTerm {
			return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{pick(d,
				corev1.NodeSelectorRequirement{Key: zoneKey, Operator: pick(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{pick(d, "a", "b")}},
				corev1.NodeSelectorRequirement{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"amd64-4", "arm64-8"}},
				corev1.NodeSelectorRequirement{Key: karpv1.LabelCapacityType, Operator: corev1.NodeSelectorOpIn, Values: []string{"spot"}},
			)}}
		}
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term(), term()}[:1+d.IntN(2)]},
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: term()}}[:d.IntN(2)],
		}
	}
	for _, key := range []string{zoneKey, hostKey} {
		if d.oneIn(4) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
				TopologyKey: key, MaxSkew: pick[int32](d, 1, 1, 2), LabelSelector: selector(),
				WhenUnsatisfiable: pick(d, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			})
		}
	}
	terms := func() []corev1.PodAffinityTerm {
		return []corev1.PodAffinityTerm{{TopologyKey: pick(d, zoneKey, hostKey), LabelSelector: selector()}}
	}
	if d.oneIn(6) {
		spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms()}
	}
	if d.oneIn(5) {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms()}
	}
	if d.oneIn(10) {
		spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}}
	}
	return pod
}
