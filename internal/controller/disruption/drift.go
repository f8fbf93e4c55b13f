package disruption

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/lifecycle"
)

// driftRecheck bounds the delay after changes that wake nothing, such as a new image or catalog.
const driftRecheck = 5 * time.Minute

// syncDrifted reports whether it changed the claim's Drifted condition. If a check fails, the condition stays as it is.
func (r *Reconciler) syncDrifted(ctx context.Context, claim *karpv1.NodeClaim, pool *karpv1.NodePool) (changed bool) {
	conditions := lifecycle.ClaimConditions(claim)
	if pool == nil || !conditions.IsTrue(karpv1.ConditionLaunched) {
		return false
	}
	switch reason, err := r.driftOf(ctx, claim, pool); {
	case errors.Is(err, cloud.ErrClassNotReady):
		return false
	case err != nil:
		r.Log.Warn("could not check a claim for drift", "nodeclaim", claim.Name, "error", err)
		return false
	case reason == "":
		return conditions.Clear(karpv1.ConditionDrifted)
	default:
		return conditions.Set(lifecycle.TrueBecause(karpv1.ConditionDrifted, reason, reason), r.Clock.Now())
	}
}

func (r *Reconciler) driftOf(ctx context.Context, claim *karpv1.NodeClaim, pool *karpv1.NodePool) (string, error) {
	if reason := lifecycle.PoolDrift(pool, claim); reason != "" {
		return reason, nil
	}
	if lifecycle.TypeMayBeGone(claim, r.Clock.Now()) && claim.Labels[corev1.LabelInstanceTypeStable] != "" {
		types, err := r.Provider.Catalog(ctx, claim.Spec.NodeClassRef)
		if err != nil || lifecycle.TypeIsGone(claim, types) {
			return lifecycle.ReasonInstanceTypeNotFound, err
		}
	}
	if reason, err := cloud.Drift(ctx, r.Provider, claim); err != nil || reason != "" {
		return reason, err
	}
	namespace, name, starved := strings.Cut(claim.Annotations[lifecycle.AnnotationStarved], "/")
	if !starved || !lifecycle.StarvationCounts(claim, r.Clock.Now()) {
		return "", nil
	}
	// Once the node is tainted its DaemonSet withdraws the pod, which is no reason to take the verdict back.
	var pod corev1.Pod
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &pod); !lifecycle.HasDisruptionRecord(claim) && (err != nil || pod.Spec.NodeName != "") {
		return "", client.IgnoreNotFound(err)
	}
	return lifecycle.ReasonDaemonSetStarved, nil
}
