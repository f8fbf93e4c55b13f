package nodepool

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/cloud/cloudtest"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

func newPool() *karpv1.NodePool {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "pool", Generation: 1}}
	pool.Spec.Template.Spec.NodeClassRef = karpv1.NodeClassReference{Group: kwokv1alpha1.Group, Kind: kwokv1alpha1.KindKWOKNodeClass, Name: "class"}
	return pool
}

func newClass() *kwokv1alpha1.KWOKNodeClass {
	class := &kwokv1alpha1.KWOKNodeClass{ObjectMeta: metav1.ObjectMeta{Name: "class", Generation: 2}}
	class.Status.Conditions = []metav1.Condition{lifecycle.True(karpv1.ConditionReady)}
	return class
}

func newClaim(name string) *karpv1.NodeClaim {
	return &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{karpv1.LabelNodePool: "pool"}},
		Status:     karpv1.NodeClaimStatus{ProviderID: name, Capacity: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")}},
	}
}

// settle reconciles the pool, checks that doing so again writes nothing, and reads every object back.
func settle(t *testing.T, pool *karpv1.NodePool, others ...client.Object) {
	t.Helper()
	objects := append([]client.Object{pool}, others...)
	api, clock := cloudtest.NewAPI(objects...), clocktesting.NewFakeClock(time.Unix(1e9, 0))
	r := &Reconciler{Client: api, Reader: api, Provider: &sim.Provider{Kinds: sim.AllKinds()}, Clock: clock,
		Recorder: event.NewRecorder(&record.FakeRecorder{}, clock), Log: slog.New(slog.DiscardHandler)}
	var versions [2]string
	for i := range versions {
		clock.Step(time.Minute)
		if _, err := r.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pool)}); err != nil {
			t.Fatal(err)
		}
		for _, object := range objects {
			if err := api.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil {
				t.Fatal(err)
			}
			versions[i] += object.GetResourceVersion() + " "
		}
	}
	if versions[0] != versions[1] {
		t.Error("the reconciler writes at rest")
	}
}

func TestConditions(t *testing.T) {
	type pool = *karpv1.NodePool
	type class = *kwokv1alpha1.KWOKNodeClass
	wasHealthy := func(p pool) {
		lifecycle.PoolConditions(p).Set(lifecycle.True(karpv1.ConditionNodeRegistrationHealthy), time.Time{})
		p.Status.NodeClassObservedGeneration = 2
	}
	for _, test := range []struct {
		name              string
		edit              func(pool, class)
		condition, reason string
		ready             bool
	}{
		{"sound", func(pool, class) {}, karpv1.ConditionNodeRegistrationHealthy, "AwaitingReconciliation", true},
		{"invalid", func(p pool, _ class) { p.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "a b"}} }, karpv1.ConditionValidationSucceeded, "NodePoolValidationFailed", false},
		{"no class", func(_ pool, c class) { c.Name = "other" }, karpv1.ConditionNodeClassReady, "NodeClassNotFound", false},
		{"class leaving", func(_ pool, c class) { c.DeletionTimestamp, c.Finalizers = new(metav1.Unix(1, 0)), []string{"a/b"} }, karpv1.ConditionNodeClassReady, "NodeClassTerminating", false},
		{"class unchecked", func(_ pool, c class) { c.Status.Conditions = nil }, karpv1.ConditionNodeClassReady, reasonClassUnknown, false},
		{"class changed since its check", func(_ pool, c class) { c.Status.Conditions[0].ObservedGeneration = 1 }, karpv1.ConditionNodeClassReady, reasonClassUnknown, false},
		{"class failed", func(_ pool, c class) { c.Status.Conditions[0] = lifecycle.False("Ready", "ItsReason", "") }, karpv1.ConditionNodeClassReady, "ItsReason", false},
		{"health stands", func(p pool, _ class) { wasHealthy(p) }, karpv1.ConditionNodeRegistrationHealthy, "NodeRegistrationHealthy", true},
		{"health of an older pool", func(p pool, _ class) { wasHealthy(p); p.Generation++ }, karpv1.ConditionNodeRegistrationHealthy, "AwaitingReconciliation", true},
		{"health of an older class", func(p pool, c class) { wasHealthy(p); c.Generation++ }, karpv1.ConditionNodeRegistrationHealthy, "AwaitingReconciliation", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			p, c := newPool(), newClass()
			test.edit(p, c)
			settle(t, p, c)
			if got := lifecycle.PoolConditions(p); got.Get(test.condition).Reason != test.reason || got.IsTrue(karpv1.ConditionReady) != test.ready {
				t.Errorf("conditions = %v", p.Status.Conditions)
			}
		})
	}
}

func TestAnotherProvidersPoolIsLeftAlone(t *testing.T) {
	pool := newPool()
	pool.Spec.Template.Spec.NodeClassRef.Group = "example.com"
	if settle(t, pool); len(pool.Annotations)+len(pool.Status.Conditions) > 0 {
		t.Errorf("the pool became %+v", pool)
	}
}

func TestUsage(t *testing.T) {
	node := func(name string, taints ...corev1.Taint) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: name, Taints: taints},
			Status: corev1.NodeStatus{Capacity: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3")}}}
	}
	pool, unlaunched, deleted := newPool(), newClaim("unlaunched"), newClaim("deleted")
	unlaunched.Status.ProviderID = ""
	deleted.DeletionTimestamp, deleted.Finalizers = new(metav1.Unix(1, 0)), []string{karpv1.TerminationFinalizer}
	settle(t, pool, unlaunched, deleted, newClaim("booting"), newClaim("joined"), node("joined"), newClaim("leaving"), node("leaving", taint.Disrupted()))
	if got := fmt.Sprint(pool.Status.Nodes, pool.Status.Resources.Cpu(), len(pool.Status.Resources)); got != "2 7 5" {
		t.Errorf("nodes, CPUs and resources listed = %s", got)
	}
}

func TestRestamping(t *testing.T) {
	stamp := func(object client.Object, version string) {
		object.SetAnnotations(map[string]string{karpv1.AnnotationNodePoolHash: "old", karpv1.AnnotationNodePoolHashVersion: version})
	}
	for poolVersion, restamps := range map[string]bool{"v2": true, karpv1.HashVersion: false} {
		pool, older, drifted, current := newPool(), newClaim("older"), newClaim("drifted"), newClaim("current")
		stamp(pool, poolVersion)
		stamp(older, "v2")
		stamp(drifted, "v2")
		stamp(current, karpv1.HashVersion)
		drifted.Status.Conditions = []metav1.Condition{lifecycle.True(karpv1.ConditionDrifted)}
		settle(t, pool, older, drifted, current)

		want := map[client.Object]string{pool: pool.Hash() + "/v3", older: "old/v2", drifted: "old/v2", current: "old/v3"}
		if restamps {
			want[older], want[drifted] = want[pool], "old/v3"
		}
		for object, want := range want {
			if got := object.GetAnnotations()[karpv1.AnnotationNodePoolHash] + "/" + object.GetAnnotations()[karpv1.AnnotationNodePoolHashVersion]; got != want {
				t.Errorf("from %s: %s has %s, want %s", poolVersion, object.GetName(), got, want)
			}
		}
	}
}
