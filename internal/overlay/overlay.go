// Package overlay applies NodeOverlays, which change the prices and extended resources assumed for instance types.
package overlay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/model"
)

// The reasons of an overlay's condition ValidationSucceeded.
const (
	ReasonConflict = "Conflict"
	ReasonInvalid  = "RuntimeValidation"
)

// Rejection is why an overlay has no effect at all.
type Rejection struct{ Reason, Message string }

// Set is the overlays that are in force, heaviest first. The zero value changes nothing.
type Set []*rule

// Evaluate returns the overlays that are in force for these pools, and why each other one is not, by its name.
func Evaluate(overlays []*karpv1alpha1.NodeOverlay, pools []*model.Pool) (Set, map[string]Rejection) {
	rules, rejected := parseAll(overlays)
	var set Set
	// setBy has what the accepted overlays of the present weight set.
	setBy := map[target]string{}
	for i, r := range rules {
		if i > 0 && rules[i-1].weight != r.weight {
			clear(setBy)
		}
		targets := r.targets(pools)
		if clash := slices.IndexFunc(targets, func(t target) bool { return setBy[t] != "" }); clash >= 0 {
			rejected[r.name] = Rejection{ReasonConflict, fmt.Sprintf("NodeOverlay %s has the same weight and also sets %s; give one of them another weight", setBy[targets[clash]], targets[clash])}
			continue
		}
		for _, t := range targets {
			setBy[t] = r.name
		}
		set = append(set, r)
	}
	return set, rejected
}

// Accepted returns the overlays that their own status does not reject.
func Accepted(overlays []karpv1alpha1.NodeOverlay) Set {
	var accepted []*karpv1alpha1.NodeOverlay
	for i, o := range overlays {
		verdict := meta.FindStatusCondition(o.Status.Conditions, karpv1.ConditionValidationSucceeded)
		if verdict == nil || verdict.Status != metav1.ConditionFalse || verdict.ObservedGeneration != o.Generation {
			accepted = append(accepted, &overlays[i])
		}
	}
	set, _ := parseAll(accepted)
	return set
}

// target is an offering's price or, with no offering, one resource of a type.
type target struct {
	pool, typeName string
	offering       *model.Offering
	resource       corev1.ResourceName
}

func (t target) String() string {
	return fmt.Sprintf("the %s of %s in NodePool %s", cmp.Or(string(t.resource), "price"), t.typeName, t.pool)
}

func (r *rule) targets(pools []*model.Pool) (targets []target) {
	resources := slices.Sorted(maps.Keys(r.capacity))
	for _, pool := range pools {
		for _, t := range pool.InstanceTypes {
			matched := r.matching(t, pool.Labels)
			if len(matched) == 0 {
				continue
			}
			if r.reprice != nil {
				for _, i := range matched {
					targets = append(targets, target{pool: pool.Name, typeName: t.Name, offering: &t.Offerings[i]})
				}
			}
			for _, resource := range resources {
				targets = append(targets, target{pool: pool.Name, typeName: t.Name, resource: resource})
			}
		}
	}
	return targets
}

// Apply returns the types as they are for a pool or claim with these labels. It copies what it changes.
func (s Set) Apply(types []*model.InstanceType, labels map[string]string) []*model.InstanceType {
	if len(s) == 0 {
		return types
	}
	applied := slices.Clone(types)
	for i, original := range types {
		// Each starts from the original, so the heaviest has the last word and adjustments do not stack.
		for _, r := range slices.Backward(s) {
			if matched := r.matching(original, labels); len(matched) > 0 {
				applied[i] = r.over(applied[i], original, matched)
			}
		}
	}
	return applied
}

// over returns a copy of below, the type as lighter overlays have left it, with this one applied.
func (r *rule) over(below, original *model.InstanceType, offerings []int) *model.InstanceType {
	t := *below
	if r.reprice != nil {
		t.PriceOverlaid, t.Offerings = true, slices.Clone(t.Offerings)
		for _, i := range offerings {
			t.Offerings[i].Price = r.reprice(original.Offerings[i].Price)
		}
	}
	if len(r.capacity) > 0 {
		t.CapacityOverlaid, t.Capacity, t.Allocatable = true, maps.Clone(t.Capacity), maps.Clone(t.Allocatable)
		maps.Copy(t.Capacity, r.capacity)
		maps.Copy(t.Allocatable, r.capacity)
		// Huge pages are taken from the memory that pods may use.
		for name, amount := range r.capacity {
			if strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
				t.Allocatable[corev1.ResourceMemory] -= amount - below.Capacity[name]
			}
		}
	}
	return &t
}
