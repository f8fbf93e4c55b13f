package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (f *findings) podSpec(spec *corev1.PodSpec, path *field.Path) {
	if len(spec.Containers) == 0 {
		f.refuse(path.Child("containers"), "missing; a pod needs a container, so check the indentation")
	}
	f.containers(spec.InitContainers, path.Child("initContainers"))
	f.containers(spec.Containers, path.Child("containers"))
	if spec.Resources != nil {
		f.resources(spec.Resources, path.Child("resources"))
	}
	f.podAmounts(spec.Overhead, path.Child("overhead"))
	f.refuseAll(metavalidation.ValidateLabels(spec.NodeSelector, path.Child("nodeSelector")))
	for i, toleration := range spec.Tolerations {
		f.toleration(toleration, path.Child("tolerations").Index(i))
	}
	for i, spread := range spec.TopologySpreadConstraints {
		f.spread(spread, path.Child("topologySpreadConstraints").Index(i))
	}
	if spec.Affinity == nil {
		return
	}
	path = path.Child("affinity")
	if a := spec.Affinity.NodeAffinity; a != nil {
		f.nodeAffinity(a, path.Child("nodeAffinity"))
	}
	if a := spec.Affinity.PodAffinity; a != nil {
		f.podAffinity(*a, path.Child("podAffinity"))
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		f.podAffinity(corev1.PodAffinity(*a), path.Child("podAntiAffinity"))
	}
}

func (f *findings) containers(containers []corev1.Container, path *field.Path) {
	for i := range containers {
		f.resources(&containers[i].Resources, path.Index(i).Child("resources"))
		for j, port := range containers[i].Ports {
			at := path.Index(i).Child("ports").Index(j)
			if port.HostPort < 0 || port.HostPort > 65535 {
				f.refuse(at.Child("hostPort"), "%d is not a port; write 1 to 65535", port.HostPort)
			}
			if port.Protocol != "" {
				oneOf(f, port.Protocol, at.Child("protocol"), corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
			}
		}
	}
}

func (f *findings) resources(resources *corev1.ResourceRequirements, path *field.Path) {
	f.podAmounts(resources.Requests, path.Child("requests"))
	f.podAmounts(resources.Limits, path.Child("limits"))
	for _, name := range slices.Sorted(maps.Keys(resources.Limits)) {
		request, requested := resources.Requests[name]
		if limit := resources.Limits[name]; requested && request.Cmp(limit) > 0 {
			f.refuse(path.Child("requests", string(name)), "%s is above the limit of %s; lower it or raise the limit", request.String(), limit.String())
		}
	}
}

func (f *findings) podAmounts(list corev1.ResourceList, path *field.Path) {
	f.amounts(list, path)
	for _, name := range slices.Sorted(maps.Keys(list)) {
		switch amount := list[name]; {
		case name == corev1.ResourceCPU, name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage:
		case strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
		case !strings.Contains(string(name), "/"):
			f.refuse(path.Child(string(name)), "unknown resource; write cpu, memory, ephemeral-storage, or a name with a domain such as nvidia.com/gpu")
		case !strings.Contains(string(name), "kubernetes.io/") && !amount.RoundUp(0):
			written := list[name]
			f.refuse(path.Child(string(name)), "%s is a fraction; devices come in whole numbers", written.String())
		}
	}
}

func (f *findings) toleration(toleration corev1.Toleration, path *field.Path) {
	if toleration.Effect != "" {
		f.effect(toleration.Effect, path.Child("effect"))
	}
	if toleration.Operator != "" && !oneOf(f, toleration.Operator, path.Child("operator"),
		corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpGt, corev1.TolerationOpLt) {
		return
	}
	if exists := toleration.Operator == corev1.TolerationOpExists; exists && toleration.Value != "" {
		f.refuse(path.Child("value"), "operator Exists takes no value; remove it or use Equal")
	} else if !exists && toleration.Key == "" {
		f.refuse(path.Child("key"), "missing; name a taint, or tolerate all with operator Exists")
	}
}

func (f *findings) spread(spread corev1.TopologySpreadConstraint, path *field.Path) {
	if spread.MaxSkew < 1 {
		f.refuse(path.Child("maxSkew"), "must be 1 or more")
	}
	if spread.MinDomains != nil && *spread.MinDomains < 1 {
		f.refuse(path.Child("minDomains"), "must be 1 or more")
	}
	f.topologyKey(spread.TopologyKey, path)
	oneOf(f, spread.WhenUnsatisfiable, path.Child("whenUnsatisfiable"), corev1.DoNotSchedule, corev1.ScheduleAnyway)
	f.selector(spread.LabelSelector, path.Child("labelSelector"))
	if policy := spread.NodeAffinityPolicy; policy != nil {
		oneOf(f, *policy, path.Child("nodeAffinityPolicy"), corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
	}
	if policy := spread.NodeTaintsPolicy; policy != nil {
		oneOf(f, *policy, path.Child("nodeTaintsPolicy"), corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
	}
}

func (f *findings) topologyKey(key string, parent *field.Path) {
	if key == "" {
		f.refuse(parent.Child("topologyKey"), "missing; name a node label such as %s", corev1.LabelTopologyZone)
	}
}

const (
	requiredField  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (f *findings) podAffinity(affinity corev1.PodAffinity, path *field.Path) {
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		f.podTerm(term, path.Child(requiredField).Index(i))
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		f.weight(term.Weight, path.Child(preferredField).Index(i))
		f.podTerm(term.PodAffinityTerm, path.Child(preferredField).Index(i).Child("podAffinityTerm"))
	}
}

func (f *findings) podTerm(term corev1.PodAffinityTerm, path *field.Path) {
	f.topologyKey(term.TopologyKey, path)
	f.selector(term.LabelSelector, path.Child("labelSelector"))
	f.selector(term.NamespaceSelector, path.Child("namespaceSelector"))
}

func (f *findings) weight(weight int32, parent *field.Path) {
	if weight < 1 || weight > 100 {
		f.refuse(parent.Child("weight"), "must be from 1 to 100")
	}
}

func (f *findings) nodeAffinity(affinity *corev1.NodeAffinity, path *field.Path) {
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms := path.Child(requiredField, "nodeSelectorTerms")
		if len(required.NodeSelectorTerms) == 0 {
			f.refuse(terms, "missing; add a term, or remove the affinity")
		}
		for i, term := range required.NodeSelectorTerms {
			f.nodeTerm(term, terms.Index(i))
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		f.weight(term.Weight, path.Child(preferredField).Index(i))
		f.nodeTerm(term.Preference, path.Child(preferredField).Index(i).Child("preference"))
	}
}

func (f *findings) nodeTerm(term corev1.NodeSelectorTerm, path *field.Path) {
	for i, requirement := range term.MatchExpressions {
		f.nodeRequirement(requirement, path.Child("matchExpressions").Index(i))
	}
	for i, requirement := range term.MatchFields {
		at := path.Child("matchFields").Index(i)
		oneOf(f, requirement.Key, at.Child("key"), "metadata.name")
		f.nodeRequirement(requirement, at)
	}
}

func (f *findings) nodeRequirement(r corev1.NodeSelectorRequirement, path *field.Path) {
	f.refuseAll(metavalidation.ValidateLabelName(r.Key, path.Child("key")))
	oneOf(f, r.Operator, path.Child("operator"), corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn,
		corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt)
	switch values := path.Child("values"); r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		if len(r.Values) == 0 {
			f.refuse(values, "operator %s needs at least one value", r.Operator)
		}
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		if len(r.Values) > 0 {
			f.refuse(values, "operator %s takes no values; remove them", r.Operator)
		}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		if _, err := strconv.ParseInt(strings.Join(r.Values, " "), 10, 64); err != nil {
			f.refuse(values, "operator %s needs exactly one value, a whole number", r.Operator)
		}
	}
}
