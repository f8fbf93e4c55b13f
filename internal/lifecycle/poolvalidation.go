package lifecycle

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

// ValidatePool returns the first fault in a pool's template that would make its
// claims or Nodes unusable. These are the rules that a CRD cannot fully express.
func ValidatePool(pool *karpv1.NodePool) error {
	template := &pool.Spec.Template
	if problems := validation.IsValidLabelValue(pool.Name); len(problems) > 0 {
		return fmt.Errorf("metadata.name: it labels the pool's nodes, so it %s", problems[0])
	}
	for _, key := range slices.Sorted(maps.Keys(template.Metadata.Labels)) {
		if err := checkPoolLabel(key, template.Metadata.Labels[key]); err != nil {
			return fmt.Errorf("spec.template.metadata.labels: %w", err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(template.Metadata.Annotations)) {
		if err := checkKeyAndValues(strings.ToLower(key)); err != nil {
			return fmt.Errorf("spec.template.metadata.annotations: %w", err)
		}
	}
	for i, requirement := range template.Spec.Requirements {
		if err := checkPoolRequirement(requirement); err != nil {
			return fmt.Errorf("spec.template.spec.requirements[%d]: %w", i, err)
		}
	}
	all := slices.Concat(template.Spec.Taints, template.Spec.StartupTaints)
	for i, t := range all {
		if err := checkPoolTaint(t, all[:i]); err != nil {
			if permanent := len(template.Spec.Taints); i >= permanent {
				return fmt.Errorf("spec.template.spec.startupTaints[%d]: %w", i-permanent, err)
			}
			return fmt.Errorf("spec.template.spec.taints[%d]: %w", i, err)
		}
	}
	return nil
}

func checkKeyAndValues(key string, values ...string) error {
	if problems := validation.IsQualifiedName(key); len(problems) > 0 {
		return fmt.Errorf("key %q: %s", key, problems[0])
	}
	for _, value := range values {
		if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
			return fmt.Errorf("value %q of %s: %s", value, key, problems[0])
		}
	}
	return nil
}

func checkPoolLabel(key string, values ...string) error {
	domain, _, prefixed := strings.Cut(key, "/")
	reserved := prefixed && (domain == karpv1.Group || strings.HasSuffix(domain, "."+karpv1.Group))
	if key == corev1.LabelHostname || reserved && key != karpv1.LabelCapacityType {
		return fmt.Errorf("%s is restricted; use a key in a domain of your own", key)
	}
	return checkKeyAndValues(key, values...)
}

func checkPoolRequirement(r karpv1.Requirement) error {
	if err := checkPoolLabel(r.Key, r.Values...); err != nil {
		return err
	}
	if r.Key != karpv1.LabelCapacityType || r.Operator != corev1.NodeSelectorOpIn {
		return nil
	}
	known := []string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot, karpv1.CapacityTypeReserved}
	listed := slices.DeleteFunc(slices.Clone(known), func(value string) bool { return !slices.Contains(r.Values, value) })
	if needed := ptr.Deref(r.MinValues, 1); len(listed) < needed {
		return fmt.Errorf("%s must list at least %d of %s", r.Key, needed, strings.Join(known, ", "))
	}
	return nil
}

func checkPoolTaint(t corev1.Taint, earlier []corev1.Taint) error {
	if err := checkKeyAndValues(t.Key, t.Value); err != nil {
		return err
	}
	switch t.Effect {
	case corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute:
	default:
		return fmt.Errorf("effect %q is not NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
	}
	if taint.Has(earlier, t) {
		return fmt.Errorf("%s:%s is listed twice across taints and startupTaints; keep one", t.Key, t.Effect)
	}
	return nil
}
