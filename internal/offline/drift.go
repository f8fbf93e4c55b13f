package offline

import (
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

// Drift is why a node differs from what its pool would launch.
type Drift struct {
	Reason string
	// Certain is false if that depends on what an edited selector finds in the cloud.
	Certain bool
}

func (d Drift) String() string {
	if d.Certain {
		return d.Reason
	}
	return d.Reason + ", if the edited selector finds something else"
}

// drifts has, by name, the claims that have drifted, or would once the input's edits were applied.
func (c *Cluster) drifts() map[string]Drift {
	// stamped has the pools with the hash that the controller would give them.
	stamped, ofClass := map[string]*karpv1.NodePool{}, map[string]Drift{}
	for _, pool := range c.Input.Objects.NodePools {
		own := pool.DeepCopy()
		metav1.SetMetaDataAnnotation(&own.ObjectMeta, karpv1.AnnotationNodePoolHash, pool.Hash())
		metav1.SetMetaDataAnnotation(&own.ObjectMeta, karpv1.AnnotationNodePoolHashVersion, karpv1.HashVersion)
		stamped[pool.Name] = own
		ofClass[pool.Name] = c.classDrift(pool.Spec.Template.Spec.NodeClassRef)
	}
	drifts := map[string]Drift{}
	for _, claim := range c.Input.Objects.NodeClaims {
		pool, conditions := stamped[claim.Labels[karpv1.LabelNodePool]], lifecycle.ClaimConditions(claim)
		if pool == nil || !conditions.IsTrue(karpv1.ConditionLaunched) {
			continue
		}
		drift := ofClass[pool.Name]
		// The pool's own reasons are worked out afresh, since an edit may undo them.
		if marked := conditions.Get(karpv1.ConditionDrifted); conditions.IsTrue(karpv1.ConditionDrifted) &&
			marked.Reason != lifecycle.ReasonNodePoolDrifted && marked.Reason != lifecycle.ReasonRequirementsDrifted {
			drift = Drift{marked.Reason, true}
		}
		if reason := lifecycle.PoolDrift(pool, claim); reason != "" {
			drift = Drift{reason, true}
		}
		if drift.Reason != "" {
			drifts[claim.Name] = drift
		}
	}
	return drifts
}

// classDrift compares an edited EC2NodeClass with the one that it replaces.
func (c *Cluster) classDrift(ref karpv1.NodeClassReference) Drift {
	edit := c.ClassDocument(ref)
	if edit == nil || edit.Replaces() == nil || ref.Kind != awsv1.KindEC2NodeClass {
		return Drift{}
	}
	// The digest is there even if the user data cannot be read.
	before, _ := c.Describe(edit.Replaces())
	after, _ := c.Describe(edit)
	was, is := edit.Replaces().Object.(*awsv1.EC2NodeClass).Spec, edit.Object.(*awsv1.EC2NodeClass).Spec
	same := equality.Semantic.DeepEqual
	switch {
	case before.Digest != after.Digest:
		return Drift{"NodeClassDrift", true}
	case !same(was.AMISelectorTerms, is.AMISelectorTerms):
		return Drift{"AMIDrift", false}
	case !same(was.SecurityGroupSelectorTerms, is.SecurityGroupSelectorTerms):
		return Drift{"SecurityGroupDrift", false}
	case !same(was.SubnetSelectorTerms, is.SubnetSelectorTerms):
		return Drift{"SubnetDrift", false}
	default:
		return Drift{}
	}
}
