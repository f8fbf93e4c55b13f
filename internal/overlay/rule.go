package overlay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/model"
)

// dearest bounds a price, far above any machine's, so that sums of prices cannot wrap around.
const dearest = 1e5

// rule is one valid overlay.
type rule struct {
	name         string
	weight       int32
	requirements model.Requirements
	// reprice is nil if prices stay as they are.
	reprice  func(model.Price) model.Price
	capacity model.Resources
}

// parseAll puts the heavier overlay first and, as Karpenter does, the later name on a tie.
func parseAll(overlays []*karpv1alpha1.NodeOverlay) (rules []*rule, rejected map[string]Rejection) {
	rejected = map[string]Rejection{}
	for _, o := range overlays {
		if r, err := parse(o); err != nil {
			rejected[o.Name] = Rejection{ReasonInvalid, err.Error()}
		} else {
			rules = append(rules, r)
		}
	}
	slices.SortFunc(rules, func(a, b *rule) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.name, a.name)) })
	return rules, rejected
}

func parse(o *karpv1alpha1.NodeOverlay) (r *rule, err error) {
	r = &rule{name: o.Name, weight: ptr.Deref(o.Spec.Weight, 0), capacity: model.ResourcesOf(o.Spec.Capacity)}
	for i, requirement := range o.Spec.Requirements {
		if faults := validation.IsQualifiedName(requirement.Key); len(faults) > 0 {
			return nil, fmt.Errorf("spec.requirements[%d].key: %q is not a label's key: %s", i, requirement.Key, faults[0])
		}
		r.requirements = append(r.requirements, model.Requirement{Key: model.CanonicalLabel(requirement.Key), Operator: requirement.Operator, Values: requirement.Values})
	}
	for _, name := range slices.Sorted(maps.Keys(r.capacity)) {
		if r.capacity[name] < 0 || len(validation.IsQualifiedName(string(name))) > 0 {
			return nil, fmt.Errorf("spec.capacity: %q needs a name such as example.com/fuse, and an amount of 0 or more", name)
		}
	}
	r.reprice, err = repricing(o.Spec)
	return r, err
}

func repricing(spec karpv1alpha1.NodeOverlaySpec) (func(model.Price) model.Price, error) {
	text, isPercentage := strings.CutSuffix(cmp.Or(spec.Price, spec.PriceAdjustment), "%")
	if text == "" {
		return nil, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, fmt.Errorf("spec: the price %q is not a number such as 0.25", text)
	}
	return func(price model.Price) model.Price {
		dollars := number
		if isPercentage {
			dollars = price.Dollars() * (1 + number/100)
		} else if spec.Price == "" {
			dollars += price.Dollars()
		}
		return model.PriceOf(min(max(dollars, 0), dearest))
	}, nil
}

// matching returns the indexes of the type's offerings that the overlay is for.
func (r *rule) matching(t *model.InstanceType, labels map[string]string) (matched []int) {
	open, admitted := r.requirements.Beyond(t.Labels)
	if !admitted {
		return nil
	}
	for i := range t.Offerings {
		label := func(key string) (string, bool) {
			if value, ok := t.Offerings[i].Labels[key]; ok {
				return value, true
			}
			value, ok := labels[key]
			return value, ok
		}
		if open.Match(label) {
			matched = append(matched, i)
		}
	}
	return matched
}
