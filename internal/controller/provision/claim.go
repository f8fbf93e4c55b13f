package provision

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// claimFor returns the claim, still without a name, that asks for a planned node.
func claimFor(pool *karpv1.NodePool, node *plan.NewNode) *karpv1.NodeClaim {
	template := pool.Spec.Template.DeepCopy()

	annotations := map[string]string{}
	maps.Copy(annotations, template.Metadata.Annotations)
	annotations[karpv1.AnnotationNodePoolHash] = pool.Hash()
	annotations[karpv1.AnnotationNodePoolHashVersion] = karpv1.HashVersion
	describePlan(annotations, node)
	return &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: pool.Name + "-",
			Labels:       ingest.ClaimLabels(pool, node.Order.Labels),
			Annotations:  annotations,
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: karpv1.Group + "/v1", Kind: karpv1.KindNodePool, Name: pool.Name, UID: pool.UID, BlockOwnerDeletion: new(true),
			}},
		},
		Spec: karpv1.NodeClaimSpec{
			NodeClassRef:           template.Spec.NodeClassRef,
			Requirements:           requirementsFor(node.Order.Requirements, template.Metadata.Labels),
			Taints:                 template.Spec.Taints,
			StartupTaints:          template.Spec.StartupTaints,
			ExpireAfter:            template.Spec.ExpireAfter,
			TerminationGracePeriod: template.Spec.TerminationGracePeriod,
			Resources:              karpv1.ResourceRequirements{Requests: node.Order.Requests.List()},
		},
	}
}

func describePlan(annotations map[string]string, node *plan.NewNode) {
	if !node.Static {
		annotations[karpv1.AnnotationMinValuesRelaxed] = strconv.FormatBool(node.MinValuesRelaxed)
	}
	drivers := sets.New[string]()
	for _, pod := range node.Pods {
		drivers.Insert(pod.Shape.Drivers...)
	}
	if len(drivers) > 0 {
		annotations[karpv1.AnnotationRequestedDRADrivers] = strings.Join(sets.List(drivers), ",")
	}
	if len(node.Pods) > 0 {
		annotations[model.AnnotationPlannedPods] = node.Record().String()
	}
	for _, t := range node.Pool.InstanceTypes {
		if t.PriceOverlaid {
			markIfAllowed(annotations, karpv1.AnnotationPriceOverlayApplied, node.Order, t)
		}
		if t.CapacityOverlaid {
			markIfAllowed(annotations, karpv1.AnnotationCapacityOverlayApplied, node.Order, t)
		}
	}
}

func markIfAllowed(annotations map[string]string, key string, order model.Order, t *model.InstanceType) {
	if annotations[key] != "" {
		return
	}
	if _, allowed := order.Requirements.Beyond(t.Labels); allowed {
		annotations[key] = "true"
	}
}

// maxRequirements is as many as the CRD allows.
const maxRequirements = 100

// requirementsFor repeats the template's labels among the requirements, as Karpenter does.
func requirementsFor(requirements model.Requirements, labels map[string]string) []karpv1.Requirement {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if len(requirements) < maxRequirements && !slices.ContainsFunc(requirements, func(r model.Requirement) bool { return r.Key == model.CanonicalLabel(key) }) {
			requirements = append(slices.Clip(requirements), model.In(key, labels[key]))
		}
	}
	out := make([]karpv1.Requirement, len(requirements))
	for i, r := range requirements {
		out[i] = karpv1.Requirement{Key: r.Key, Operator: r.Operator, Values: r.Values}
		if r.MinValues > 0 {
			out[i].MinValues = &r.MinValues
		}
	}
	return out
}

// nameFrom keeps a name short enough to be a label's value, as the API server does with generateName.
func nameFrom(prefix, suffix string) string {
	return prefix[:min(len(prefix), validation.LabelValueMaxLength-len(suffix))] + suffix
}
