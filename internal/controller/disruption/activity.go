package disruption

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
)

// ReconcileClaim keeps a claim's lastPodEventTime, and its Consolidatable and Drifted conditions.
func (r *Reconciler) ReconcileClaim(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	claim := &karpv1.NodeClaim{}
	if err := r.Client.Get(ctx, request.NamespacedName, claim); err != nil {
		r.activities.forget(request.Name)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if claim.Status.ProviderID == "" || !cloud.Serves(r.Provider, claim.Spec.NodeClassRef) {
		return reconcile.Result{}, nil
	}
	var pods []corev1.Pod
	var activity lifecycle.PodActivity
	pool, err := index.PoolOf(ctx, r.Client, claim)
	if err == nil && claim.Status.NodeName != "" {
		pods, activity, err = r.observePods(ctx, claim)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	protectionEnds := r.reportProtection(pods)
	if claim.DeletionTimestamp != nil {
		return r.requeueAt(protectionEnds), nil
	}

	before := claim.DeepCopy()
	changed, wake := lifecycle.SyncConsolidatable(claim, pool, activity.LastEvent, r.Clock.Now())
	if r.syncDrifted(ctx, claim, pool) || changed {
		// After a conflict, the newer claim arrives as an event.
		if err := r.Client.Status().Patch(ctx, claim, optimistic.Patch(before)); err != nil && !outdated(err) {
			return reconcile.Result{}, err
		}
	}
	return r.requeueAt(lifecycle.Earliest(wake, protectionEnds, r.Clock.Now().Add(driftRecheck))), nil
}

// reportProtection tells each annotated pod what its do-not-disrupt amounts to,
// and returns when the first protection runs out.
func (r *Reconciler) reportProtection(pods []corev1.Pod) (firstEnd time.Time) {
	for i := range pods {
		protection := lifecycle.ProtectionOf(&pods[i], r.Clock.Now())
		until := protection.Until.UTC().Format(time.RFC3339)
		e := event.Event{Quiet: time.Hour}
		switch {
		case protection.Invalid:
			e.Warning, e.Reason = true, "InvalidDoNotDisruptAnnotation"
			e.Message = karpv1.AnnotationDoNotDisrupt + ` protects nothing here; write "true" or a positive duration such as "30m"`
		case protection.Until.IsZero():
			continue
		case protection.Active:
			e.Reason, e.Message = "DoNotDisruptUntil", "Protected from disruption until "+until
			firstEnd = lifecycle.Earliest(firstEnd, protection.Until)
		default:
			e.Reason, e.Message = "DoNotDisruptGracePeriodElapsed", "Protection from disruption ended at "+until
		}
		r.Recorder.Publish(&pods[i], e)
	}
	return firstEnd
}

// observePods returns the cache's own copies of the pods on a claim's node, and the activity up to them.
func (r *Reconciler) observePods(ctx context.Context, claim *karpv1.NodeClaim) ([]corev1.Pod, lifecycle.PodActivity, error) {
	// The lock spans the read, so that the two loops cannot record their looks out of order.
	r.activities.mu.Lock()
	defer r.activities.mu.Unlock()
	pods, err := index.PodsOn(ctx, r.Client, claim.Status.NodeName)
	if err != nil {
		return nil, lifecycle.PodActivity{}, err
	}
	if r.activities.byClaim == nil {
		r.activities.byClaim = map[string]lifecycle.PodActivity{}
	}
	activity := r.activities.byClaim[claim.Name].Observe(claim, pods, r.Clock.Now())
	r.activities.byClaim[claim.Name] = activity
	return pods, activity, nil
}

// activities holds the last look at each claim's pods. A restart falls back on lastPodEventTime.
type activities struct {
	mu      sync.Mutex
	byClaim map[string]lifecycle.PodActivity
}

func (a *activities) occupied(claim string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.byClaim[claim].Occupied
}

func (a *activities) forget(claim string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.byClaim, claim)
}
