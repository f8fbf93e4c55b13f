package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// NodeNameField is the key under which a requirement tests a node's name.
const NodeNameField = "metadata.name"

// Requirement is a condition on one node label.
type Requirement struct {
	Key      string
	Operator corev1.NodeSelectorOperator
	Values   []string
	// MinValues is how many values of Key a claim's instance types must span.
	MinValues int `json:",omitempty"`
}

// In requires key to have one of the values.
func In(key string, values ...string) Requirement {
	return Requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// Admits reports whether a label's value, or its absence, meets the requirement.
func (r Requirement) Admits(value string, present bool) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return present && slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !present || !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpExists:
		return present
	case corev1.NodeSelectorOpDoesNotExist:
		return !present
	default:
		return present && r.admitsNumber(value)
	}
}

func (r Requirement) admitsNumber(value string) bool {
	bound, ok := r.Bound()
	number, err := strconv.ParseInt(value, 10, 64)
	if !ok || err != nil {
		return false
	}
	switch r.Operator {
	case corev1.NodeSelectorOpGt:
		return number > bound
	case corev1.NodeSelectorOpLt:
		return number < bound
	case karpv1.NodeSelectorOpGte:
		return number >= bound
	case karpv1.NodeSelectorOpLte:
		return number <= bound
	default:
		return false
	}
}

// Bound returns the requirement's only value as an integer, if it is one.
func (r Requirement) Bound() (int64, bool) {
	if len(r.Values) != 1 {
		return 0, false
	}
	bound, err := strconv.ParseInt(r.Values[0], 10, 64)
	return bound, err == nil
}

func (r Requirement) String() string {
	if len(r.Values) == 0 {
		return fmt.Sprintf("%s %s", r.Key, r.Operator)
	}
	return fmt.Sprintf("%s %s [%s]", r.Key, r.Operator, strings.Join(r.Values, ", "))
}

// LabelLookup returns a node's value for a label, and whether it has one.
type LabelLookup func(key string) (string, bool)

// Requirements must all hold.
type Requirements []Requirement

// RequirementsOf converts the requirements of a pool or a claim.
func RequirementsOf(list []karpv1.Requirement) Requirements {
	out := make(Requirements, len(list))
	for i, r := range list {
		out[i] = Requirement{Key: CanonicalLabel(r.Key), Operator: r.Operator, Values: r.Values}
		if r.MinValues != nil {
			out[i].MinValues = *r.MinValues
		}
	}
	return out
}

// Match reports whether a node with these labels meets every requirement.
func (rs Requirements) Match(label LabelLookup) bool {
	for _, r := range rs {
		if !r.Admits(label(r.Key)) {
			return false
		}
	}
	return true
}

// Admit reports whether a value for key meets every requirement on that key.
func (rs Requirements) Admit(key, value string, present bool) bool {
	for _, r := range rs {
		if r.Key == key && !r.Admits(value, present) {
			return false
		}
	}
	return true
}

// Beyond checks the requirements on the keys that labels has, and returns the others.
func (rs Requirements) Beyond(labels map[string]string) (open Requirements, admitted bool) {
	for _, r := range rs {
		if value, ok := labels[r.Key]; !ok {
			open = append(open, r)
		} else if !r.Admits(value, true) {
			return nil, false
		}
	}
	return open, true
}

// NodeTerms are alternatives, of which one must hold. No terms means any node.
type NodeTerms []Requirements

// Match reports whether a node with these labels meets one of the terms.
func (terms NodeTerms) Match(label LabelLookup) bool {
	for _, term := range terms {
		if term.Match(label) {
			return true
		}
	}
	return len(terms) == 0
}

// And returns the terms that a node meets if it meets both sets.
func (terms NodeTerms) And(other NodeTerms) NodeTerms {
	if len(terms) == 0 {
		return other
	}
	if len(other) == 0 {
		return terms
	}
	var product NodeTerms
	for _, a := range terms {
		for _, b := range other {
			if both := slices.Concat(a, b); !both.contradict() {
				product = append(product, both)
			}
		}
	}
	if len(product) == 0 { // One is kept, to match nothing and to say why.
		return NodeTerms{slices.Concat(terms[0], other[0])}
	}
	return product
}

// contradict reports whether the requirements admit none of the values that one of them lists.
// It keeps a product of alternatives from growing.
func (rs Requirements) contradict() bool {
	return slices.ContainsFunc(rs, func(r Requirement) bool {
		admitted := func(value string) bool { return rs.Admit(r.Key, value, true) }
		return r.Operator == corev1.NodeSelectorOpIn && !slices.ContainsFunc(r.Values, admitted)
	})
}
