package provision

import (
	"maps"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	annotations[karpv1.AnnotationMinValuesRelaxed] = strconv.FormatBool(node.MinValuesRelaxed)
	annotations[model.AnnotationPlannedPods] = node.Record().String()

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
			Requirements:           requirementsFor(node.Order.Requirements),
			Taints:                 template.Spec.Taints,
			StartupTaints:          template.Spec.StartupTaints,
			ExpireAfter:            template.Spec.ExpireAfter,
			TerminationGracePeriod: template.Spec.TerminationGracePeriod,
			Resources:              karpv1.ResourceRequirements{Requests: node.Order.Requests.List()},
		},
	}
}

func requirementsFor(requirements model.Requirements) []karpv1.Requirement {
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
