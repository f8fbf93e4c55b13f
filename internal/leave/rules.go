package leave

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/supply"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// records are the annotations that Tenon writes. Those that people write, such as tenon.sh/surge, stay.
func records() []string {
	return []string{
		model.AnnotationHourlyPrice, model.AnnotationLaunchAttempt, model.AnnotationInterrupted, model.AnnotationPlannedPods, model.AnnotationReserved,
		model.AnnotationReservedFor, model.AnnotationBackoff, model.AnnotationDisruption, lifecycle.AnnotationMoveBackoff, lifecycle.AnnotationDriftFailures,
		lifecycle.AnnotationReplaces, lifecycle.AnnotationAfterMove, lifecycle.AnnotationLastPods, lifecycle.AnnotationStarved,
		supply.AnnotationLearned, deviceplugin.AnnotationAddedTolerations, deviceplugin.AnnotationManaged,
	}
}

// rules edit an object in place, and name what they took off.
type rules struct {
	// calledOff has the provider IDs of the nodes that Tenon had chosen and not yet deleted. Any other
	// disrupted taint belongs to a drain that goes on, or to whoever has taken over.
	calledOff sets.Set[string]
}

func newRules(claims []karpv1.NodeClaim) rules {
	r := rules{sets.New[string]()}
	for i := range claims {
		if claim := &claims[i]; lifecycle.HasDisruptionRecord(claim) && claim.DeletionTimestamp == nil {
			r.calledOff.Insert(claim.Status.ProviderID)
		}
	}
	return r
}

func (r rules) conditions(object client.Object) (cleared []string) {
	drop := func(conditions lifecycle.Conditions, name string) {
		if conditions.Clear(name) {
			cleared = append(cleared, "condition "+name)
		}
	}
	switch o := object.(type) {
	case *karpv1.NodePool:
		drop(lifecycle.PoolConditions(o), lifecycle.ConditionBackingOff)
	case *karpv1.NodeClaim:
		conditions := lifecycle.ClaimConditions(o)
		drop(conditions, model.ConditionStuck)
		if r.calledOff.Has(o.Status.ProviderID) {
			drop(conditions, karpv1.ConditionDisruptionReason)
		}
		if drift := conditions.Get(karpv1.ConditionDrifted); drift != nil && drift.Reason == lifecycle.ReasonDaemonSetStarved {
			drop(conditions, karpv1.ConditionDrifted)
		}
	}
	return cleared
}

func (r rules) marks(object client.Object) (cleared []string) {
	switch o := object.(type) {
	case *corev1.Pod:
		if _, _, released := lifecycle.Released(o); released {
			lifecycle.Restore(o)
			return []string{"its release from its ReplicaSet"}
		}
		return nil
	case *corev1.Node:
		if taint.IsReserved(o.Spec.Taints) {
			o.Spec.Taints = taint.ClearReserved(o.Spec.Taints)
			cleared = append(cleared, "taint "+taint.KeyReserved)
		}
		if taint.IsLeaving(o.Spec.Taints) && o.DeletionTimestamp == nil && r.calledOff.Has(o.Spec.ProviderID) {
			o.Spec.Taints = taint.ClearLeaving(o.Spec.Taints)
			cleared = append(cleared, "taint "+karpv1.TaintKeyDisrupted)
		}
	}
	for _, key := range records() {
		if _, ok := object.GetAnnotations()[key]; ok {
			delete(object.GetAnnotations(), key)
			cleared = append(cleared, "annotation "+key)
		}
	}
	if _, ok := object.GetLabels()[supply.LabelClassSpec]; ok {
		delete(object.GetLabels(), supply.LabelClassSpec)
		cleared = append(cleared, "label "+supply.LabelClassSpec)
	}
	return cleared
}
