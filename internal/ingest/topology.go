package ingest

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"tenon.sh/tenon/internal/model"
)

func spreads(pod *corev1.Pod) []model.Spread {
	var out []model.Spread
	for _, c := range pod.Spec.TopologySpreadConstraints {
		spread := model.Spread{
			Key:            model.CanonicalLabel(c.TopologyKey),
			MaxSkew:        int(c.MaxSkew),
			MinDomains:     int(ptr.Deref(c.MinDomains, 1)),
			Preferred:      c.WhenUnsatisfiable == corev1.ScheduleAnyway,
			HonorNodeTerms: ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
			HonorTaints:    ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor,
		}
		if c.LabelSelector != nil {
			spread.Selector = model.PodSelector{
				Namespaces: []string{pod.Namespace},
				Labels:     append(labelSelector(c.LabelSelector), ownLabels(pod, c.MatchLabelKeys, corev1.NodeSelectorOpIn)...),
			}
		}
		out = append(out, spread)
	}
	return out
}

func podTerms(pod *corev1.Pod) (affinity, antiAffinity []model.PodTerm) {
	if pod.Spec.Affinity == nil {
		return nil, nil
	}
	if a := pod.Spec.Affinity.PodAffinity; a != nil {
		affinity = rankedTerms(pod, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := pod.Spec.Affinity.PodAntiAffinity; a != nil {
		antiAffinity = rankedTerms(pod, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return affinity, antiAffinity
}

func rankedTerms(pod *corev1.Pod, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) []model.PodTerm {
	var terms []model.PodTerm
	for _, term := range required {
		terms = append(terms, podTerm(pod, term, false))
	}
	preferred = slices.Clone(preferred)
	slices.SortStableFunc(preferred, func(a, b corev1.WeightedPodAffinityTerm) int { return cmp.Compare(b.Weight, a.Weight) })
	for _, term := range preferred {
		terms = append(terms, podTerm(pod, term.PodAffinityTerm, true))
	}
	return terms
}

func podTerm(pod *corev1.Pod, term corev1.PodAffinityTerm, preferred bool) model.PodTerm {
	out := model.PodTerm{Key: model.CanonicalLabel(term.TopologyKey), Preferred: preferred}
	if term.LabelSelector == nil {
		return out
	}
	out.Selector.Labels = slices.Concat(labelSelector(term.LabelSelector),
		ownLabels(pod, term.MatchLabelKeys, corev1.NodeSelectorOpIn),
		ownLabels(pod, term.MismatchLabelKeys, corev1.NodeSelectorOpNotIn))
	out.Selector.Namespaces = term.Namespaces
	if term.NamespaceSelector != nil {
		out.Selector.ByNamespaceLabels = true
		out.Selector.NamespaceLabels = labelSelector(term.NamespaceSelector)
	} else if len(term.Namespaces) == 0 {
		out.Selector.Namespaces = []string{pod.Namespace}
	}
	return out
}

func labelSelector(selector *metav1.LabelSelector) model.Requirements {
	if selector == nil {
		return nil
	}
	var requirements model.Requirements
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		requirements = append(requirements, model.In(key, selector.MatchLabels[key]))
	}
	for _, e := range selector.MatchExpressions {
		requirements = append(requirements, model.Requirement{Key: e.Key, Operator: corev1.NodeSelectorOperator(e.Operator), Values: e.Values})
	}
	return requirements
}

// ownLabels turns matchLabelKeys into requirements on the pod's own values.
func ownLabels(pod *corev1.Pod, keys []string, operator corev1.NodeSelectorOperator) model.Requirements {
	var requirements model.Requirements
	for _, key := range keys {
		if value, ok := pod.Labels[key]; ok {
			requirements = append(requirements, model.Requirement{Key: key, Operator: operator, Values: []string{value}})
		}
	}
	return requirements
}
