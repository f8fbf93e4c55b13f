package fit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// customVariants returns the ways of setting the pool's custom labels that are
// worth offering: one by default, one for each term by which a pending pod
// selects on them, and every value of those that pods spread over.
//
// A custom label is one that the pool constrains but no instance type defines,
// so that its value is Tenon's to choose.
func customVariants(pool *model.Pool, pending []*model.Shape) []map[string]string {
	keys := customKeys(pool)
	if len(keys) == 0 {
		return []map[string]string{nil}
	}
	wishes := []model.Requirements{nil}
	topologyKeys := map[string]bool{}
	for _, shape := range pending {
		wishes = append(wishes, wishesOf(shape)...)
		for _, spread := range shape.Spreads {
			topologyKeys[spread.Key] = true
		}
		for _, term := range slices.Concat(shape.Affinity, shape.AntiAffinity) {
			topologyKeys[term.Key] = true
		}
	}

	var variants []map[string]string
	seen := map[string]bool{}
	for _, wish := range wishes {
		for _, variant := range assignments(keys, slices.Concat(pool.Requirements, wish), topologyKeys) {
			if id := fmt.Sprintf("%q", variant); !seen[id] {
				seen[id] = true
				variants = append(variants, variant)
			}
		}
	}
	return variants
}

func wishesOf(shape *model.Shape) []model.Requirements {
	wishes := slices.Clone(shape.PlacementTerms())
	for _, preferred := range shape.PreferredNodes {
		wishes = append(wishes, narrowed(shape.PlacementTerms(), preferred)...)
	}
	return wishes
}

func customKeys(pool *model.Pool) []string {
	var keys []string
	for _, r := range pool.Requirements {
		if _, fixed := pool.Labels[r.Key]; !fixed && !slices.Contains(keys, r.Key) && !setByCloud(pool, r.Key) {
			keys = append(keys, r.Key)
		}
	}
	return keys
}

// setByCloud reports whether a label describes the machine, so that making up a value would be a lie.
func setByCloud(pool *model.Pool, key string) bool {
	switch key {
	case corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelWindowsBuild:
		return true
	}
	if strings.HasPrefix(key, "karpenter.") && strings.Contains(key, "/") {
		return true
	}
	return slices.ContainsFunc(pool.InstanceTypes, func(t *model.InstanceType) bool {
		for i := range t.Offerings {
			if _, ok := t.Label(&t.Offerings[i], key); ok {
				return true
			}
		}
		return false
	})
}

// assignments gives each key a value that meets the requirements; every such
// value, for the keys in all. It returns nothing if they contradict each other.
func assignments(keys []string, requirements model.Requirements, all map[string]bool) []map[string]string {
	partial := []map[string]string{{}}
	for _, key := range keys {
		values := admittedValues(key, requirements)
		if len(values) == 0 {
			if !requirements.Admit(key, "", false) {
				return nil
			}
			continue
		}
		if !all[key] {
			values = values[:1]
		}
		var extended []map[string]string
		for _, assignment := range partial {
			for _, value := range values {
				next := maps.Clone(assignment)
				next[key] = value
				extended = append(extended, next)
			}
		}
		partial = extended
	}
	return partial
}

// admittedValues returns the listed values that the requirements admit. Where
// none is listed it makes up one: the least integer that passes.
func admittedValues(key string, requirements model.Requirements) []string {
	refused := func(value string) bool { return !requirements.Admit(key, value, true) }
	var least, named int64
	for _, r := range requirements {
		if r.Key != key {
			continue
		}
		if r.Operator == corev1.NodeSelectorOpIn {
			return slices.DeleteFunc(slices.Sorted(slices.Values(r.Values)), refused)
		}
		named += int64(len(r.Values))
		if bound, ok := r.Bound(); ok && !r.Admits("0", true) && r.Operator != corev1.NodeSelectorOpNotIn {
			least = max(least, bound)
		}
	}
	// Each value that a requirement names rules out at most one integer from least on.
	for step := range named + 1 {
		if value := strconv.FormatInt(least+step, 10); !refused(value) {
			return []string{value}
		}
	}
	return nil
}
