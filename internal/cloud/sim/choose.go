package sim

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// purchase is the offering that a launch takes.
type purchase struct {
	model.Choice
	// labels are those that an instance of it has.
	labels map[string]string
	// shortage names the sold-out offerings that would have been as good, if any.
	shortage *cloud.CapacityError
}

// choose returns the cheapest offering that fills the claim and is not sold out.
func choose(claim *karpv1.NodeClaim, types []*model.InstanceType, out soldOut) (purchase, error) {
	if err := out.check(types); err != nil {
		return purchase{}, fmt.Errorf("annotation %s: %w", AnnotationNoCapacityFor, err)
	}
	order := model.Order{
		Requirements: model.RequirementsOf(claim.Spec.Requirements),
		Requests:     model.ResourcesOf(claim.Spec.Resources.Requests),
		Labels:       map[string]string{},
	}
	for key, value := range claim.Labels {
		order.Labels[model.CanonicalLabel(key)] = value
	}
	labels := customLabels(order, types)
	maps.Copy(order.Labels, labels)
	// The claim's labels end up on the Node, so they must be true of the machine.
	for key, value := range order.Labels {
		order.Requirements = append(order.Requirements, model.In(key, value))
	}

	choices := order.Choices(types)
	if len(choices) == 0 {
		return purchase{}, fmt.Errorf("%w: no instance type meets the claim's requirements, labels and requests", cloud.ErrNoCapacity)
	}
	rank := func(a, b model.Choice) int {
		return cmp.Or(cmp.Compare(a.Offering.Price, b.Offering.Price), strings.Compare(a.Type.Name, b.Type.Name))
	}
	missed := slices.DeleteFunc(slices.Clone(choices), func(c model.Choice) bool { return !out.has(c) })
	if choices = slices.DeleteFunc(choices, out.has); len(choices) == 0 {
		return purchase{}, shortageOf(missed)
	}
	best := slices.MinFunc(choices, rank)
	missed = slices.DeleteFunc(missed, func(c model.Choice) bool { return rank(c, best) > 0 })
	ties := slices.DeleteFunc(choices, func(c model.Choice) bool { return rank(c, best) != 0 })

	// A hash of the name spreads claims over zones, and gives the same zone in every run.
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(claim.Name))
	choice := ties[hash.Sum32()%uint32(len(ties))]
	maps.Copy(labels, choice.Type.Labels)
	maps.Copy(labels, choice.Offering.Labels)
	return purchase{choice, labels, shortageOf(missed)}, nil
}

// customLabels picks values for the user's own keys that a hand-made claim requires but has no label for.
func customLabels(order model.Order, types []*model.InstanceType) map[string]string {
	labels := map[string]string{}
	for _, r := range order.Requirements {
		if _, labelled := order.Labels[r.Key]; labelled || r.Operator != corev1.NodeSelectorOpIn || describesMachines(r.Key, types) {
			continue
		}
		if i := slices.IndexFunc(r.Values, func(value string) bool { return order.Requirements.Admit(r.Key, value, true) }); i >= 0 {
			labels[r.Key] = r.Values[i]
		}
	}
	return labels
}

func describesMachines(key string, types []*model.InstanceType) bool {
	if domain, _, _ := strings.Cut(key, "/"); domain == awsv1.Group || domain == kwokv1alpha1.Group || key == corev1.LabelWindowsBuild {
		return true
	}
	for _, t := range types {
		for i := range t.Offerings {
			if _, ok := t.Label(&t.Offerings[i], key); ok {
				return true
			}
		}
	}
	return false
}
