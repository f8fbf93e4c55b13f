package plan_test

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

const (
	zoneKey    = corev1.LabelTopologyZone
	hostKey    = corev1.LabelHostname
	coresKey   = "example.com/cores"
	oldArchKey = "beta.kubernetes.io/arch"
	widget     = "example.com/widget"
	driver     = "disk.example.com"
	// attachLimit is that of every node, in a world that has one.
	attachLimit = 2
	gib         = 1 << 30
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
	for _, name := range namespaces() {
		w.Namespaces = append(w.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"tier": name}}})
	}
	for i := range d.IntN(3) {
		w.DaemonSets = append(w.DaemonSets, d.daemonSet(fmt.Sprintf("daemon-%d", i)))
	}
	limited := d.oneIn(2)
	for i := range d.IntN(3) {
		node := d.node(fmt.Sprintf("node-%d", i), pick(d, w.types...))
		if w.Nodes = append(w.Nodes, node); limited {
			w.Storage.CSINodes = append(w.Storage.CSINodes, csiNode(node.Name))
		}
		if d.oneIn(2) {
			pod := d.pod(node.Name + "-resident")
			pod.Spec.NodeName, pod.Spec.Containers = node.Name, containers(200, 128)
			if w.Pods = append(w.Pods, pod); d.oneIn(3) {
				w.mount(pod, node.Labels[zoneKey])
			}
		}
	}
	for i := range 1 + d.IntN(4) {
		template, stateful := d.pod(""), d.oneIn(6)
		for n := range 1 + d.IntN(4) {
			pod := template.DeepCopy()
			pod.Name = fmt.Sprintf("work-%d-%d", i, n)
			if w.Pods = append(w.Pods, pod); stateful {
				w.mount(pod, pick(d, "", "a", "b"))
			}
		}
	}
	return w
}

func namespaces() []string { return []string{"front", "back"} }

func (d dice) daemonSet(name string) *appsv1.DaemonSet {
	spec := corev1.PodSpec{Containers: containers(pick(d, 100, 300), 128), Tolerations: d.tolerations(), Affinity: &corev1.Affinity{}}
	if d.oneIn(2) {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: d.nodeSelector()}
	}
	if d.oneIn(6) {
		spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80, ContainerPort: 80}}
	}
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespaces()[0], Name: name},
		Spec:       appsv1.DaemonSetSpec{Template: corev1.PodTemplateSpec{Spec: spec}},
	}
}

func csiNode(name string) *storagev1.CSINode {
	return &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
		Name: driver, NodeID: name, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(attachLimit))},
	}}}}
}

// mount gives a pod a bound volume of its own name, in a zone or in any.
func (w *world) mount(pod *corev1.Pod, zone string) {
	size, modes := model.Resources{"storage": gib}.List(), []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Spec: corev1.PersistentVolumeSpec{Capacity: size, AccessModes: modes}}
	if volume.Spec.CSI = (&corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: pod.Name}); zone != "" {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: zoneKey, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
		}}}}
	}
	w.Storage.Volumes = append(w.Storage.Volumes, volume)
	w.Storage.Claims = append(w.Storage.Claims, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: pod.Name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	})
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name}}}}
}

func (d dice) instanceTypes() []*model.InstanceType {
	var types []*model.InstanceType
	for _, arch := range []string{"amd64", "arm64"} {
		for _, cpus := range []int64{2, 4, 8} {
			name, memory := fmt.Sprintf("%s-%d", arch, cpus), cpus*pick[int64](d, 2, 4)*gib
			t := &model.InstanceType{
				Name:        name,
				Labels:      map[string]string{corev1.LabelInstanceTypeStable: name, corev1.LabelArchStable: arch, coresKey: fmt.Sprint(cpus)},
				Capacity:    model.Resources{"cpu": cpus * 1000, "memory": memory, "pods": cpus * 3},
				Allocatable: model.Resources{"cpu": cpus*1000 - 100, "memory": memory - gib/2, "pods": cpus * 3},
			}
			if d.oneIn(2) {
				t.Capacity[widget], t.Allocatable[widget] = 2, 2
			}
			if d.oneIn(12) {
				t.Offerings = append(t.Offerings, model.Offering{
					Zone: "a", CapacityType: karpv1.CapacityTypeReserved, Price: 1, Reservation: &model.Reservation{ID: name, Capacity: 1},
					Labels: map[string]string{zoneKey: "a", karpv1.LabelCapacityType: karpv1.CapacityTypeReserved, model.LabelReservation: name},
				})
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
		pick(d, karpv1.Requirement{Key: coresKey, Operator: karpv1.NodeSelectorOpLte, Values: []string{"4"}},
			karpv1.Requirement{Key: coresKey, Operator: karpv1.NodeSelectorOpGte, Values: []string{"4"}},
			karpv1.Requirement{Key: coresKey, Operator: corev1.NodeSelectorOpExists, MinValues: new(2)}),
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
			hostKey: name, zoneKey: pick(d, "a", "b", "c"), corev1.LabelArchStable: t.Labels[corev1.LabelArchStable], oldArchKey: t.Labels[corev1.LabelArchStable],
		}},
		Spec:   corev1.NodeSpec{Taints: d.taints()},
		Status: corev1.NodeStatus{Capacity: t.Capacity.List(), Allocatable: t.Allocatable.List()},
	}
}

func containers(millicores, mebibytes int) []corev1.Container {
	requests := model.Resources{"cpu": int64(millicores), "memory": int64(mebibytes) << 20}
	return []corev1.Container{{Name: "main", Image: "pause", Resources: corev1.ResourceRequirements{Requests: requests.List()}}}
}
