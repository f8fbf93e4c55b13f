package state_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/state"
	"tenon.sh/tenon/internal/taint"
)

func newCluster() *state.Cluster {
	return state.New(taint.Policy{}, ingest.AllFeatures(), clocktesting.NewFakePassiveClock(time.Unix(1e9, 0)))
}

func pendingPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}},
	}
}

func randomObject(r *rand.Rand) client.Object {
	n := r.IntN(4)
	switch r.IntN(6) {
	case 4, 5:
		return randomExtra(r, n)
	case 0:
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", n)}, Spec: corev1.NodeSpec{ProviderID: fmt.Sprint("id-", n)}}
		if node.Labels = map[string]string{corev1.LabelInstanceTypeStable: fmt.Sprint("type-", r.IntN(2))}; r.IntN(3) == 0 {
			node.Spec.Taints = taint.MarkLeaving(nil)
		}
		return node
	case 1:
		claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("claim-", n)}}
		if r.IntN(3) > 0 {
			claim.Status.ProviderID = fmt.Sprint("id-", n)
		}
		return claim
	default:
		pod := pendingPod(fmt.Sprint("pod-", r.IntN(8)))
		pod.Labels = map[string]string{"app": fmt.Sprint(r.IntN(2))}
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: new(true)}}
		switch r.IntN(6) {
		case 0:
			pod.Status.Phase = corev1.PodSucceeded
		case 1:
			pod.DeletionTimestamp = &metav1.Time{}
		}
		if r.IntN(3) > 0 {
			pod.Spec.NodeName = fmt.Sprint("node-", n)
		}
		return pod
	}
}

// randomExtra returns an object of the optional features. As on a server, its generation follows its spec.
func randomExtra(r *rand.Rand, n int) client.Object {
	size := 1 + r.Int32N(3)
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "default", Name: name, Generation: int64(size)}
	}
	switch r.IntN(7) {
	case 0:
		return &autoscalingv1beta1.CapacityBuffer{ObjectMeta: named("buffer"), Spec: autoscalingv1beta1.CapacityBufferSpec{
			ScalableRef: &autoscalingv1beta1.ScalableReference{Kind: "ReplicaSet", Name: "set"}, Percentage: new(100 * size),
		}}
	case 1:
		return &appsv1.ReplicaSet{ObjectMeta: named("set"), Spec: appsv1.ReplicaSetSpec{Replicas: &size}}
	case 2:
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "service"}, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": fmt.Sprint(size)}}}
	case 3:
		return &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: "class"}}
	case 4:
		template := &resourcev1.ResourceClaimTemplate{ObjectMeta: named("template")}
		template.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "r", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: "class", Count: int64(size)}}}
		return template
	default:
		node := fmt.Sprint("node-", n)
		return &resourcev1.ResourceSlice{ObjectMeta: named("slice-" + node), Spec: resourcev1.ResourceSliceSpec{
			Driver: "example.com", NodeName: &node, Pool: resourcev1.ResourcePool{Name: node, ResourceSliceCount: 1},
			Devices: []resourcev1.Device{{Name: "a"}, {Name: "b"}, {Name: "c"}}[:size],
		}}
	}
}

func TestIncrementalStateEqualsRebuiltState(t *testing.T) {
	unordered := cmp.Options{
		cmpopts.EquateEmpty(),
		cmpopts.IgnoreUnexported(model.Node{}, model.Pod{}),
		cmp.Comparer(func(a, b resource.Quantity) bool { return a.Equal(b) }),
		cmpopts.SortSlices(func(a, b *model.Pod) bool { return a.Name < b.Name }),
		cmpopts.SortSlices(func(a, b *model.Node) bool { return a.ID() < b.ID() }),
	}
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		live, latest := newCluster(), map[string]client.Object{}
		for step := range 60 {
			if object := randomObject(r); r.IntN(4) == 0 {
				live.Forget(object)
				delete(latest, object.GetName())
			} else {
				live.Observe(object)
				latest[object.GetName()] = object
			}
			rebuilt := newCluster()
			for _, object := range latest {
				rebuilt.Observe(object)
			}
			if diff := cmp.Diff(rebuilt.Snapshot(nil), live.Snapshot(nil), unordered); diff != "" {
				t.Fatalf("seed %d, step %d (-rebuilt +live):\n%s", seed, step, diff)
			}
		}
	}
}

func TestOnlyAChangeInWaitingIsAChangeInDemand(t *testing.T) {
	cluster, pod := newCluster(), pendingPod("web")
	unjudged, bound := pod.DeepCopy(), pod.DeepCopy()
	unjudged.Status.Conditions, bound.Spec.NodeName = nil, "node"
	var got []state.Change
	for _, version := range []*corev1.Pod{unjudged, pod, pod, bound, bound} {
		got = append(got, cluster.Observe(version))
	}
	want := []state.Change{state.Unchanged, state.DemandChanged, state.Unchanged, state.DemandChanged, state.Unchanged}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnAssumedClaimCountsOnce(t *testing.T) {
	cluster, claim := newCluster(), &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "claim"}}
	expect := func(when string, nodes, assumptions int) {
		t.Helper()
		if n, a := len(cluster.Snapshot(nil).Nodes), len(cluster.Assumptions()); n != nodes || a != assumptions {
			t.Errorf("%s: %d nodes and %d assumptions, want %d and %d", when, n, a, nodes, assumptions)
		}
	}
	if !cluster.Assume(claim, time.Time{}) || cluster.Assume(claim, time.Time{}) {
		t.Error("a name must be assumed exactly once")
	}
	expect("assumed", 1, 1)
	cluster.Observe(claim.DeepCopy())
	cluster.Confirm(claim.Name, time.Time{})
	expect("seen before the reply came", 1, 0)
	cluster.Forget(claim)
	expect("deleted", 0, 0)
}

func TestAPodThatIsHeldUpInTheSchedulersQueueIsPlannedFor(t *testing.T) {
	clock := clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))
	cluster := state.New(taint.Policy{}, ingest.Features{}, clock)
	for _, scheduler := range []string{corev1.DefaultSchedulerName, "another"} {
		cluster.Observe(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: scheduler, CreationTimestamp: metav1.NewTime(clock.Now())},
			Spec:       corev1.PodSpec{SchedulerName: scheduler},
		})
	}
	if pending := cluster.Snapshot(nil).Pending; len(pending) > 0 {
		t.Errorf("%s was planned for before kube-scheduler had its turn", pending[0].Name)
	}
	clock.SetTime(clock.Now().Add(3 * time.Second))
	if pending := cluster.Snapshot(nil).Pending; len(pending) != 1 || pending[0].Name != corev1.DefaultSchedulerName {
		t.Errorf("pending: %v, want only kube-scheduler's pod", pending)
	}
}

func TestAPassOutlastsAnOldVersionOfItsPod(t *testing.T) {
	cluster, pod := newCluster(), pendingPod("web")
	cluster.Observe(pod)
	before := cluster.Snapshot(nil).Pending[0]
	cluster.AssumePass(before, "claim")
	cluster.Observe(pod.DeepCopy())
	patched := pod.DeepCopy()
	patched.Spec.Tolerations = []corev1.Toleration{taint.Pass("claim")}
	for _, version := range []*corev1.Pod{pod, patched} {
		cluster.Observe(version)
		if got := cluster.Snapshot(nil).Pending[0]; !cmp.Equal(got.Passes, []string{"claim"}) || got.Shape.ID != before.Shape.ID {
			t.Errorf("got passes %v and shape %s, want one pass and shape %s", got.Passes, got.Shape.ID, before.Shape.ID)
		}
	}
}
