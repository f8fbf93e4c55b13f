package cloud

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/model"
)

// OrderOf returns what a claim asks for, and the labels that were chosen for it on the way.
func OrderOf(claim *karpv1.NodeClaim, types []*model.InstanceType) (order model.Order, chosen map[string]string) {
	order = model.Order{
		Requirements: model.RequirementsOf(claim.Spec.Requirements),
		Requests:     model.ResourcesOf(claim.Spec.Resources.Requests),
		Labels:       map[string]string{},
	}
	for key, value := range claim.Labels {
		order.Labels[model.CanonicalLabel(key)] = value
	}
	chosen = customLabels(order, types)
	maps.Copy(order.Labels, chosen)
	// The claim's labels end up on the Node, so they must be true of the machine.
	for key, value := range order.Labels {
		order.Requirements = append(order.Requirements, model.In(key, value))
	}
	return order, chosen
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

// Overlay returns a class's types as NodeOverlays have them for one claim, so that a launch chooses as the plan did.
type Overlay func(ctx context.Context, claim *karpv1.NodeClaim, types []*model.InstanceType) ([]*model.InstanceType, error)

// Apply changes nothing if o is nil.
func (o Overlay) Apply(ctx context.Context, claim *karpv1.NodeClaim, types []*model.InstanceType) ([]*model.InstanceType, error) {
	if o == nil {
		return types, nil
	}
	return o(ctx, claim, types)
}
