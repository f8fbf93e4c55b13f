package status

import (
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/overlay"
)

func withOverlayStatus(stored *karpv1alpha1.NodeOverlay, rejected map[string]overlay.Rejection, now time.Time) *karpv1alpha1.NodeOverlay {
	o, verdict := stored.DeepCopy(), lifecycle.True(karpv1.ConditionValidationSucceeded)
	if why, isRejected := rejected[o.Name]; isRejected {
		verdict = lifecycle.False(verdict.Type, why.Reason, why.Message)
	}
	lifecycle.ConditionsOf(o, &o.Status.Conditions, verdict.Type).Set(verdict, now)
	return o
}
