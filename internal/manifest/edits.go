package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// dropOutdatedPods removes the pods that their workload's template no longer
// describes, so that they free their room and are planned afresh.
func (in *Input) dropOutdatedPods(controllers map[identity]*Document) {
	known := placements{}
	dropped := map[identity]int{}
	in.Objects.Pods = slices.DeleteFunc(in.Objects.Pods, func(pod *corev1.Pod) bool {
		owner, ok := controllerOf(pod, controllers)
		workload := controllers[owner]
		if !ok || templateOf(workload) == nil || workload.Captured || workload.Object.GetDeletionTimestamp() != nil || !fillsReplica(pod, owner.kind) {
			return false
		}
		origin := workload.live
		if parent, _ := ownerOf(pod); parent != owner && controllers[parent] != nil {
			origin = controllers[parent]
		}
		if !known.outdated(pod, templateOf(workload), templateOf(origin)) {
			return false
		}
		dropped[owner]++
		return true
	})
	var remarks tally
	for _, d := range in.Documents {
		if n := dropped[d.identity()]; n > 0 && d.Object != nil {
			remarks.add(d, finding{"spec.template", fmt.Sprintf("differs from %d of its pods, which give up their room and are planned afresh", n)})
		}
	}
	in.Notes = append(in.Notes, remarks.notes()...)
}

// templateOf returns nil unless d is a workload with a number of pods.
func templateOf(d *Document) *corev1.PodTemplateSpec {
	if d == nil {
		return nil
	}
	switch o := d.Object.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.ReplicaSet:
		return &o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	}
	return nil
}

// placements remembers the placement of each template.
type placements map[*corev1.PodTemplateSpec]placement

func (p placements) of(template *corev1.PodTemplateSpec) placement {
	if _, ok := p[template]; !ok {
		p[template] = placementOf(&template.Spec)
	}
	return p[template]
}

// outdated compares template with origin, the one that the pod was made from.
// If that is nil the pod stands in, and whatever it has beyond the template is
// put down to admission.
func (p placements) outdated(pod *corev1.Pod, template, origin *corev1.PodTemplateSpec) bool {
	wanted := p.of(template)
	if origin != nil {
		had := p.of(origin)
		return relabelled(origin.Labels, template.Labels) || !had.requests.Equal(wanted.requests) || !had.rules.Equal(wanted.rules)
	}
	has := placementOf(&pod.Spec)
	// The Vertical Pod Autoscaler overwrites requests, and says so.
	resized := metav1.HasAnnotation(pod.ObjectMeta, "vpaUpdates")
	return relabelled(pod.Labels, template.Labels) || !has.rules.IsSuperset(wanted.rules) || !resized && !has.requests.IsSuperset(wanted.requests)
}

func relabelled(before, after map[string]string) bool {
	for key, value := range after {
		if old, ok := before[key]; ok && old != value {
			return true
		}
	}
	return false
}

// placement is what decides where a pod can go, as facts so small that an
// addition to the pod leaves the others as they were.
type placement struct{ requests, rules sets.Set[string] }

func placementOf(spec *corev1.PodSpec) placement {
	p := placement{sets.New[string](), sets.New[string]()}
	for _, container := range spec.InitContainers {
		if container.RestartPolicy != nil {
			p.container("sidecar", container, spec.HostNetwork)
		} else {
			p.container("init", container, spec.HostNetwork)
		}
	}
	for _, container := range spec.Containers {
		p.container("container", container, spec.HostNetwork)
	}
	if spec.Resources != nil {
		p.amounts("pod requests", spec.Resources.Requests)
		p.amounts("pod limits", spec.Resources.Limits)
	}
	for key, value := range spec.NodeSelector {
		p.rule("nodeSelector", key, value)
	}
	for _, toleration := range spec.Tolerations {
		p.rule("toleration", toleration.Key, toleration.Operator == corev1.TolerationOpExists, toleration.Value, toleration.Effect)
	}
	for _, spread := range spec.TopologySpreadConstraints {
		spread.LabelSelector = withoutKeys(spread.LabelSelector, spread.MatchLabelKeys)
		p.rule("spread", spread)
	}
	if affinity := spec.Affinity; affinity != nil {
		p.nodeAffinity(affinity.NodeAffinity)
		p.podAffinity("affinity", affinity.PodAffinity)
		p.podAffinity("anti-affinity", (*corev1.PodAffinity)(affinity.PodAntiAffinity))
	}
	return p
}

func (p placement) rule(parts ...any) {
	text, _ := json.Marshal(parts) // cannot fail for API types
	p.rules.Insert(string(text))
}

func (p placement) amounts(holder string, list corev1.ResourceList) {
	for name, amount := range list {
		p.requests.Insert(fmt.Sprint(holder, " ", name, " ", amount.MilliValue()))
	}
}

func (p placement) container(role string, container corev1.Container, hostNetwork bool) {
	requests := corev1.ResourceList{}
	maps.Copy(requests, container.Resources.Limits)
	maps.Copy(requests, container.Resources.Requests)
	p.amounts(role+" "+container.Name, requests)
	for _, port := range container.Ports {
		if hostNetwork {
			port.HostPort = port.ContainerPort
		}
		if port.Protocol == corev1.ProtocolTCP {
			port.Protocol = ""
		}
		if port.HostPort != 0 {
			p.rule("port", port.HostIP, port.HostPort, port.Protocol)
		}
	}
}

func (p placement) nodeAffinity(affinity *corev1.NodeAffinity) {
	if affinity == nil {
		return
	}
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for i, term := range required.NodeSelectorTerms {
			for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
				p.rule("node", i, requirement)
			}
		}
	}
	for _, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		p.rule("node", term)
	}
}

func (p placement) podAffinity(kind string, affinity *corev1.PodAffinity) {
	if affinity == nil {
		return
	}
	add := func(weight int32, term corev1.PodAffinityTerm) {
		term.LabelSelector = withoutKeys(term.LabelSelector, slices.Concat(term.MatchLabelKeys, term.MismatchLabelKeys))
		p.rule(kind, weight, term)
	}
	for _, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		add(0, term)
	}
	for _, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		add(term.Weight, term.PodAffinityTerm)
	}
}

// withoutKeys undoes the API server's merging of matchLabelKeys into a pod's selector.
func withoutKeys(selector *metav1.LabelSelector, keys []string) *metav1.LabelSelector {
	if selector == nil || len(keys) == 0 {
		return selector
	}
	selector = selector.DeepCopy()
	selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		return slices.Contains(keys, r.Key)
	})
	return selector
}
