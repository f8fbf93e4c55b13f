package ingest

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// requiredNodeTerms folds the node selector into each required affinity term.
func requiredNodeTerms(spec *corev1.PodSpec) model.NodeTerms {
	var selector model.Requirements
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		selector = append(selector, model.In(model.CanonicalLabel(key), spec.NodeSelector[key]))
	}
	var terms model.NodeTerms
	for _, term := range nodeTerms(nodeAffinity(spec).RequiredDuringSchedulingIgnoredDuringExecution) {
		terms = append(terms, slices.Concat(selector, term))
	}
	if len(terms) == 0 && len(selector) > 0 {
		return model.NodeTerms{selector}
	}
	return terms
}

func preferredNodeTerms(spec *corev1.PodSpec) []model.Requirements {
	preferred := slices.Clone(nodeAffinity(spec).PreferredDuringSchedulingIgnoredDuringExecution)
	slices.SortStableFunc(preferred, func(a, b corev1.PreferredSchedulingTerm) int { return cmp.Compare(b.Weight, a.Weight) })
	var terms []model.Requirements
	for _, term := range preferred {
		terms = append(terms, nodeTerm(term.Preference))
	}
	return terms
}

func nodeAffinity(spec *corev1.PodSpec) corev1.NodeAffinity {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return corev1.NodeAffinity{}
	}
	return *spec.Affinity.NodeAffinity
}

func nodeTerm(term corev1.NodeSelectorTerm) model.Requirements {
	var requirements model.Requirements
	for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
		requirements = append(requirements, model.Requirement{Key: model.CanonicalLabel(r.Key), Operator: r.Operator, Values: r.Values})
	}
	if len(requirements) == 0 {
		// To kube-scheduler an empty term matches no node.
		return model.Requirements{model.In(model.NodeNameField)}
	}
	return requirements
}

// nodeTerms converts a selector's alternatives. Nil means any node.
func nodeTerms(selector *corev1.NodeSelector) model.NodeTerms {
	if selector == nil {
		return nil
	}
	var terms model.NodeTerms
	for _, term := range selector.NodeSelectorTerms {
		terms = append(terms, nodeTerm(term))
	}
	return terms
}
