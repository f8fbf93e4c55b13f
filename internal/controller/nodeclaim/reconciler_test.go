package nodeclaim

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

func TestFromClaimToReadyNodeToExpiry(t *testing.T) {
	w := newWorld(t, karpv1.NodeClaimSpec{ExpireAfter: "1h"})
	w.cloud.onLaunch = func() {
		if !slices.Contains(w.claim().Finalizers, karpv1.TerminationFinalizer) {
			t.Error("launched before the claim had its finalizer")
		}
	}
	w.reconcile()
	w.wantCondition(karpv1.ConditionRegistered, "Unknown/NodeNotFound")
	w.join(nodeName, map[string]string{"team": "the-kubelets"}, taint.Unregistered())
	w.reconcile()
	w.wantCondition(karpv1.ConditionReady, "True/Ready")

	node := w.node()
	wantLabels := map[string]string{
		"team": "ours", "example.com/class": "default", corev1.LabelInstanceTypeStable: "small",
		karpv1.LabelNodePool: "pool", karpv1.LabelRegistered: "true", karpv1.LabelInitialized: "true",
	}
	wantAnnotations := map[string]string{"note": "copied", model.AnnotationHourlyPrice: "0.25"}
	if diff := cmp.Diff(wantLabels, node.Labels) + cmp.Diff(wantAnnotations, node.Annotations); diff != "" {
		t.Errorf("the Node (-want +got):\n%s", diff)
	}
	if len(node.Finalizers) != 1 || node.OwnerReferences[0].UID != w.claim().UID || w.claim().Status.NodeName != nodeName {
		t.Errorf("the Node and its claim are not paired: %v", node.ObjectMeta)
	}

	w.writes = 0
	if wait := w.reconcile(); wait != time.Hour || w.writes != 0 || w.cloud.launches != 1 {
		t.Errorf("at rest: wait %s, %d writes, %d launches", wait, w.writes, w.cloud.launches)
	}
	w.clock.Step(time.Hour)
	w.reconcile()
	w.wantDeleted(true)
}

func TestLabelsAreStoredNoLaterThanTheProviderID(t *testing.T) {
	w := newWorld(t, karpv1.NodeClaimSpec{})
	w.cloud.onLaunch = func() { w.faults.failClaimWrite = true }
	if w.reconcile(); w.claim().Status.ProviderID != "" {
		t.Error("the provider ID was stored without the labels")
	}
	w.cloud.onLaunch = nil
	w.reconcile()
	w.wantCondition(karpv1.ConditionLaunched, "True/Launched")
}

func TestLaunchRefusalDeletesTheClaim(t *testing.T) {
	for want, err := range map[string]error{"InsufficientCapacityError": cloud.ErrNoCapacity, "NodeClassNotReady": cloud.ErrClassNotReady} {
		w := newWorld(t, karpv1.NodeClaimSpec{})
		w.cloud.err = err
		w.reconcile()
		w.wantDeleted(true)
		if got := w.warnings(); got != want {
			t.Errorf("warnings = %q, want %q", got, want)
		}
	}
}

func TestLaunchErrorsBackOffUntilTheTimeout(t *testing.T) {
	w := newWorld(t, karpv1.NodeClaimSpec{})
	w.cloud.err = errors.New("throttled")
	var waits []float64
	for wait := w.reconcile(); wait > 0; wait = w.reconcile() {
		waits = append(waits, wait.Seconds())
		w.clock.Step(wait)
	}
	if want := []float64{1, 1, 2, 4, 8, 16, 32, 60, 60, 60, 56}; !slices.Equal(waits, want) {
		t.Errorf("waits = %v, want %v", waits, want)
	}
	w.wantCondition(karpv1.ConditionLaunched, "Unknown/LaunchFailed")
	w.wantDeleted(true)
}

func TestClaimRemovedDuringItsLaunchLeavesNoInstance(t *testing.T) {
	w := newWorld(t, karpv1.NodeClaimSpec{})
	w.cloud.onLaunch = w.removeClaim
	if w.reconcile(); !w.cloud.ended {
		t.Error("the instance was left running")
	}
}

func TestNoLaunchForADeletedOrForeignClaim(t *testing.T) {
	deleted := newWorld(t, karpv1.NodeClaimSpec{})
	deleted.removeClaim()
	foreign := newWorld(t, karpv1.NodeClaimSpec{NodeClassRef: karpv1.NodeClassReference{Group: "other.com", Kind: "Class"}})
	for _, w := range []*world{deleted, foreign} {
		if w.reconcileWith(faults{}); w.cloud.launches+w.writes != 0 {
			t.Errorf("%d launches and %d writes", w.cloud.launches, w.writes)
		}
	}
}

func TestNodeThatCannotBeWrittenTimesOut(t *testing.T) {
	w := newWorld(t, karpv1.NodeClaimSpec{})
	w.clock.Step(w.reconcile())
	w.join(nodeName, nil, taint.Unregistered())
	w.syncCache()
	w.reconcileWith(faults{failNodeWrite: true})
	w.wantDeleted(true)
	if got := w.warnings(); got != lifecycle.ReasonRegistrationTimeout {
		t.Errorf("warnings = %q", got)
	}
}

func TestTwoNodesAreJudgedOnlyIfBothExist(t *testing.T) {
	for want, oneIsGone := range map[string]bool{"False/MultipleNodesFound": false, "True/Registered": true} {
		w := newWorld(t, karpv1.NodeClaimSpec{})
		w.reconcile()
		w.join(nodeName, nil, taint.Unregistered())
		w.join("twin", nil, taint.Unregistered())
		if w.syncCache(); oneIsGone {
			w.must(w.api.Delete(t.Context(), w.node()))
		}
		w.reconcileWith(faults{})
		w.wantCondition(karpv1.ConditionRegistered, want)
	}
}

func TestRefusalIsFinalAndKeepsPodsOff(t *testing.T) {
	for _, first := range []faults{{}, {failStatusWrite: true}, {failNodeWrite: true}, {loseNodeReply: true}} {
		w := newWorld(t, karpv1.NodeClaimSpec{})
		w.r.RequireUnregisteredTaint = true
		w.reconcile()
		w.join(nodeName, nil)
		w.syncCache()
		staleClaim := w.cachedClaim
		w.reconcileWith(first)
		for range 2 {
			w.syncCache()
			w.cachedClaim = staleClaim
			w.reconcileWith(faults{})
		}
		w.wantCondition(karpv1.ConditionRegistered, "False/UnregisteredTaintMissing")
		if node := w.node(); !taint.IsUnregistered(node.Spec.Taints) || node.Labels[karpv1.LabelRegistered] != "" {
			t.Errorf("after %+v the refused Node has %v and %v", first, node.Spec.Taints, node.Labels)
		}
	}
}

func TestReplacementOfRefusedNodesSlowsDown(t *testing.T) {
	w := newWorld(t, karpv1.NodeClaimSpec{})
	w.r.RequireUnregisteredTaint = true
	var lives []float64
	for range 10 {
		w.reconcile()
		w.join(nodeName, nil)
		start := w.clock.Now()
		for wait := w.reconcile(); wait > 0; wait = w.reconcile() {
			w.clock.Step(wait)
		}
		lives = append(lives, w.clock.Since(start).Seconds())
		w.wantDeleted(true)
		w.removeClaim()
		w.must(w.api.Delete(t.Context(), w.node()))
		w.createClaim(karpv1.NodeClaimSpec{})
	}
	if want := []float64{5, 5, 5, 10, 20, 40, 80, 160, 300, 300}; !slices.Equal(lives, want) {
		t.Errorf("claims were kept for %v s, want %v", lives, want)
	}
	pool := &karpv1.NodePool{}
	w.must(w.api.Get(t.Context(), client.ObjectKey{Name: "pool"}, pool))
	if health := lifecycle.PoolConditions(pool).Get(karpv1.ConditionNodeRegistrationHealthy); health.Reason != lifecycle.ReasonRegistrationFailed {
		t.Errorf("the pool's health is %v", health)
	}
}

func TestRevivedTaintIsRemovedAgain(t *testing.T) {
	w := newWorld(t, karpv1.NodeClaimSpec{Taints: []corev1.Taint{dedicated()}, StartupTaints: []corev1.Taint{agentNotReady("efs")}})
	w.reconcile()
	w.join(nodeName, nil, taint.Unregistered())
	w.reconcile()
	w.editNode(func(node *corev1.Node) {
		node.Spec.Taints, node.Labels["team"] = []corev1.Taint{taint.Unregistered()}, "relabelled"
	})
	w.reconcile()
	if node := w.node(); !cmp.Equal(node.Spec.Taints, []corev1.Taint{dedicated()}) || node.Labels["team"] != "relabelled" {
		t.Errorf("the Node has %v and %v", node.Spec.Taints, node.Labels)
	}
}
