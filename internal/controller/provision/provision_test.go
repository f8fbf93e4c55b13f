package provision_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tenon.sh/tenon/api"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/provision"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
	"tenon.sh/tenon/internal/taint"
)

// shop is a cloud that only has a catalog.
type shop struct {
	cloud.Provider
	catalog *catalog.Catalog
}

func (shop) NodeClassKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{{Group: "karpenter.kwok.sh", Kind: "KWOKNodeClass"}}
}

func (s shop) Catalog(_ context.Context, ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
	return s.catalog.InstanceTypes(ref, nil)
}

// rig is a provisioner whose watch never shows the claims that it creates.
type rig struct {
	*provision.Reconciler
	t     *testing.T
	clock *clocktesting.FakeClock
	// onCreate, if set, replaces the next creation; store carries it out.
	onCreate func(store func() error) error
}

func newRig(t *testing.T) *rig {
	builtIn, err := catalog.Load("")
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, clock: clocktesting.NewFakeClock(time.Unix(1e9, 0))}
	server := fake.NewClientBuilder().WithScheme(api.NewScheme()).WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			store := func() error { return c.Create(ctx, object) }
			if fault := r.onCreate; fault != nil {
				r.onCreate = nil
				return fault(store)
			}
			return store()
		},
	}).Build()
	names := 0
	r.Reconciler = &provision.Reconciler{
		Client: server, Reader: server, Provider: shop{catalog: builtIn}, Clock: r.clock, Log: slog.New(slog.DiscardHandler),
		Cluster: state.New(taint.Policy{}, ingest.Features{}, r.clock), Batch: &provision.Batch{Idle: time.Second, Max: 10 * time.Second},
		Recorder:   event.NewRecorder(&record.FakeRecorder{}, r.clock),
		NameSuffix: func() string { names++; return fmt.Sprint(names) },
	}
	r.SyncedWhen(func() bool { return true })

	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	pool.Spec.Template.Spec.NodeClassRef = karpv1.NodeClassReference{Group: "karpenter.kwok.sh", Kind: "KWOKNodeClass", Name: "default"}
	pool.Status.Conditions = []metav1.Condition{{Type: karpv1.ConditionReady, Status: metav1.ConditionTrue}}
	r.Notice(pool, false)
	r.addPod("first")
	return r
}

func (r *rig) addPod(name string) {
	r.Notice(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name)},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}},
	}, false)
}

func (r *rig) passAfter(wait time.Duration) error {
	r.clock.Step(wait)
	_, err := r.Reconcile(r.t.Context(), reconcile.Request{})
	return err
}

func (r *rig) expectAfter(wait time.Duration, want ...string) {
	r.t.Helper()
	var claims karpv1.NodeClaimList
	if err := errors.Join(r.passAfter(wait), r.Client.List(r.t.Context(), &claims)); err != nil {
		r.t.Fatal(err)
	}
	var got []string
	for _, claim := range claims.Items {
		got = append(got, claim.Name)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Fatalf("claims (-want +got):\n%s", diff)
	}
}

func TestABatchClosesWhenIdle(t *testing.T) {
	r := newRig(t)
	r.expectAfter(900 * time.Millisecond)
	r.addPod("second")
	r.expectAfter(900 * time.Millisecond)
	r.expectAfter(100*time.Millisecond, "default-1")
}

func TestABatchClosesAtItsLimit(t *testing.T) {
	r := newRig(t)
	for i := range 19 {
		r.expectAfter(500 * time.Millisecond)
		r.addPod(fmt.Sprint("pod-", i))
	}
	r.expectAfter(500*time.Millisecond, "default-1")
}

func TestNothingIsBoughtBeforeTheWatchesHaveCaughtUp(t *testing.T) {
	r := newRig(t)
	r.SyncedWhen(func() bool { return false })
	r.expectAfter(time.Minute)
	if _, err := r.NeededClaims(t.Context()); err == nil {
		t.Error("NeededClaims answered from a partial state")
	}
}

func TestALaggingWatchBuysNoSecondNode(t *testing.T) {
	r := newRig(t)
	for range 3 {
		r.expectAfter(time.Minute, "default-1")
	}
	if needed, err := r.NeededClaims(t.Context()); err != nil || !needed.Has("default-1") {
		t.Errorf("NeededClaims = %v, %v; want default-1", needed, err)
	}
}

func TestAFailedCreation(t *testing.T) {
	timeout := apierrors.NewTimeoutError("no reply", 1)
	for name, test := range map[string]struct {
		fault func(store func() error) error
		want  string
	}{
		"whose reply was lost is not made again":      {func(store func() error) error { return errors.Join(store(), timeout) }, "default-1"},
		"whose request was lost keeps its name":       {func(func() error) error { return timeout }, "default-1"},
		"that was refused for good is planned afresh": {func(func() error) error { return apierrors.NewBadRequest("no") }, "default-2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.onCreate = test.fault
			if r.passAfter(time.Second) == nil {
				t.Fatal("the failure was not reported")
			}
			r.expectAfter(time.Second, test.want)
		})
	}
}

func TestARefusedRetryDoesNotWithdrawAClaimThatTheFirstTryStored(t *testing.T) {
	r := newRig(t)
	r.onCreate = func(store func() error) error {
		r.onCreate = func(func() error) error { return apierrors.NewForbidden(corev1.Resource("any"), "", errors.New("no")) }
		return errors.Join(store(), apierrors.NewTimeoutError("no reply", 1))
	}
	for range 3 {
		_ = r.passAfter(time.Second) // Only the outcome matters.
	}
	r.expectAfter(time.Second, "default-1")
}

func TestAReplacementThatTimedOutIsNotBoughtForAMoveThatFailed(t *testing.T) {
	r := newRig(t)
	view, err := r.View(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	nodes := plan.Provision(view.Snapshot, r.Options).NewNodes
	r.Notice(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "first", UID: "first"}}, true)
	r.onCreate = func(func() error) error { return apierrors.NewTimeoutError("no reply", 1) }
	if _, err := r.Replace(t.Context(), nodes, view, "old", "Drifted"); !apierrors.IsTimeout(err) {
		t.Fatalf("Replace gave %v, want the time-out", err)
	}
	r.expectAfter(time.Minute)
	if len(r.Cluster.Assumptions()) != 1 {
		t.Error("a claim that may yet be stored no longer counts against limits")
	}
	r.addPod("second")
	r.expectAfter(time.Minute, "default-2")
}

func TestAReplacementIsReservedAtOnceOnlyBesideAnotherMove(t *testing.T) {
	for leaving, want := range map[string]string{"old": "", "another": "old"} {
		r := newRig(t)
		r.Reserve = true
		view, err := r.View(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		nodes := plan.Provision(view.Snapshot, r.Options).NewNodes
		nodes[0].Pods[0].Movable = true
		r.Notice(&karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{
			Name: leaving, Annotations: map[string]string{model.AnnotationDisruption: fmt.Sprintf(`{"move":{"lead":%q}}`, leaving)},
		}}, false)
		var claim karpv1.NodeClaim
		_, err = r.Replace(t.Context(), nodes, view, "old", "Drifted")
		if err := errors.Join(err, r.Client.Get(t.Context(), client.ObjectKey{Name: "default-1"}, &claim)); err != nil {
			t.Fatal(err)
		}
		if got, _ := lifecycle.ReservedFor(&claim); got != want {
			t.Errorf("while %s leaves, the replacement is reserved for %q, want %q", leaving, got, want)
		}
	}
}

func TestAClaimThatCameAndWentUnseenIsReplaced(t *testing.T) {
	r := newRig(t)
	r.expectAfter(time.Second, "default-1")
	if err := r.Client.Delete(t.Context(), &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "default-1"}}); err != nil {
		t.Fatal(err)
	}
	r.expectAfter(2*time.Minute, "default-2")
}
