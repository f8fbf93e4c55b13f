package deviceplugin

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Group is a pool or node group whose NVIDIA nodes need the plugin from a DaemonSet.
type Group struct {
	Name string
	// Taints include the startup taints.
	Taints []corev1.Taint
	// Nodes picks the group's NVIDIA nodes, by labels that they have once they
	// are registered. A group without terms picks none.
	Nodes model.NodeTerms
}

// nodeSelector picks the nodes of all the groups. It does not depend on their order.
func nodeSelector(groups []Group) *corev1.NodeSelector {
	// Terms that differ only in their first requirement's values become one.
	merged := map[string]model.Requirements{}
	for _, group := range groups {
		for _, term := range group.Nodes {
			if len(term) == 0 {
				continue
			}
			term = widenToClass(term)
			id := likeness(term)
			term[0].Values = slices.Clone(term[0].Values)
			if earlier, ok := merged[id]; ok {
				term[0].Values = append(term[0].Values, earlier[0].Values...)
			}
			merged[id] = term
		}
	}
	selector := &corev1.NodeSelector{}
	for _, id := range slices.Sorted(maps.Keys(merged)) {
		var term corev1.NodeSelectorTerm
		for _, r := range merged[id] {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: r.Key, Operator: r.Operator, Values: sortedSet(r.Values)})
		}
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, term)
	}
	if len(merged) == 0 {
		// The API server wants at least one term, and an empty one matches no node.
		selector.NodeSelectorTerms = []corev1.NodeSelectorTerm{{}}
	}
	return selector
}

// widenToClass returns a copy of a term, without its pool if it names a node
// class. The class alone decides whether a node brings its own plugin, so the
// pools of one class can come and go without a restart of every plugin pod.
func widenToClass(term model.Requirements) model.Requirements {
	namesClass := slices.ContainsFunc(term, func(r model.Requirement) bool {
		return r.Operator == corev1.NodeSelectorOpIn && slices.Contains(classLabels(), r.Key)
	})
	return slices.DeleteFunc(slices.Clone(term), func(r model.Requirement) bool {
		return namesClass && r.Key == karpv1.LabelNodePool && r.Operator == corev1.NodeSelectorOpIn
	})
}

// likeness is equal for terms that can be merged.
func likeness(term model.Requirements) string {
	var words []string
	for i, r := range term {
		words = append(words, r.Key, string(r.Operator))
		if i > 0 || r.Operator != corev1.NodeSelectorOpIn {
			words = append(words, sortedSet(r.Values)...)
		}
		words = append(words, ";")
	}
	return strings.Join(words, " ")
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Tolerations returns the two built-in tolerations and one for each other taint
// of the groups, sorted. Each of the latter names a value and an effect, so that
// it opens no node with a different taint.
func Tolerations(groups []Group) []corev1.Toleration {
	builtIn := []corev1.Toleration{
		{Key: "CriticalAddonsOnly", Operator: corev1.TolerationOpExists},
		{Key: keyGPUTaint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	}
	tolerations := slices.Clone(builtIn)
	for _, group := range groups {
		for _, t := range group.Taints {
			if !taint.Tolerated(builtIn, t) {
				tolerations = append(tolerations, corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpEqual, Value: t.Value, Effect: t.Effect})
			}
		}
	}
	slices.SortFunc(tolerations, func(a, b corev1.Toleration) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Effect, b.Effect))
	})
	return slices.Compact(tolerations)
}
