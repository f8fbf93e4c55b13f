package termination

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/apitest"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/taint"
)

// A fixture is one running node, named "n", and the cloud that holds its instance.
type fixture struct {
	*apitest.API
	cloud.Provider
	t          *testing.T
	clock      *clocktesting.FakeClock
	reconciler *Reconciler
	claim      *karpv1.NodeClaim
	node       *corev1.Node
	instances  map[string]*cloud.Instance
}

func newFixture(t *testing.T, change func(*fixture), others ...client.Object) *fixture {
	// The in-memory API takes deletion timestamps from the wall clock.
	f := &fixture{t: t, clock: clocktesting.NewFakeClock(time.Now())}
	f.claim, f.node = apitest.RunningNode("n", f.clock.Now().Add(-time.Hour))
	f.instances = map[string]*cloud.Instance{"test://n": {ProviderID: "test://n", ClaimUID: "n"}}
	if change != nil {
		change(f)
	}
	f.API = apitest.New(t, append(others, f.claim, f.node)...)
	f.start()
	return f
}

func (f *fixture) start() {
	f.reconciler = &Reconciler{Client: f.Cached(), Reader: f.Live, Provider: f, Clock: f.clock,
		Recorder: event.NewRecorder(f.API, f.clock), Log: slog.New(slog.DiscardHandler)}
}

func (f *fixture) NodeClassKinds() []schema.GroupVersionKind { return apitest.ClassKinds() }

func (f *fixture) List(context.Context) ([]*cloud.Instance, error) {
	return slices.Collect(maps.Values(f.instances)), nil
}

func (f *fixture) Get(_ context.Context, id string) (*cloud.Instance, error) {
	if f.instances[id] == nil {
		return nil, cloud.ErrNotFound
	}
	return f.instances[id], nil
}

func (f *fixture) Terminate(ctx context.Context, id string) error {
	if _, err := f.Get(ctx, id); err != nil {
		return err
	}
	return f.Write("terminate "+id, nil, func() error {
		delete(f.instances, id)
		return nil
	})
}

// runFor runs both loops once a second.
func (f *fixture) runFor(length time.Duration) {
	f.t.Helper()
	for range length / time.Second {
		for _, loop := range []reconcile.Func{f.reconciler.ReconcileNode, f.reconciler.Reconcile} {
			_, err := loop(f.t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: "n"}})
			if f.Restart() {
				f.start()
			} else {
				f.Must(err)
			}
		}
		f.clock.Step(time.Second)
	}
}

func (f *fixture) wantAllGone() {
	f.t.Helper()
	if claim, node := f.Exists(f.claim), f.Exists(f.node); claim || node || len(f.instances) > 0 {
		f.t.Fatalf("claim left: %t, node left: %t, instances: %v; writes: %q", claim, node, f.instances, f.Writes)
	}
}

// wantHarm compares the writes that stop a pod or an instance.
func (f *fixture) wantHarm(want ...string) {
	f.t.Helper()
	var got []string
	for _, write := range f.Writes {
		if strings.Contains(write, "Pod/") || strings.HasPrefix(write, "terminate") {
			got = append(got, write)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestACrashAroundAnyWriteLosesNothing(t *testing.T) {
	for _, deleted := range []string{"claim", "node"} {
		for point, points := 0, 1; point <= points; point++ {
			f := newFixture(t, func(f *fixture) { f.claim.Spec.TerminationGracePeriod = "1h" },
				apitest.DaemonPod("agent", "n"), apitest.RunningPod("web", "n"), apitest.RunningPod("elsewhere", "m"))
			f.CrashAt = point
			f.Refuse = func(write string, _ client.Object) error {
				if node := f.node.DeepCopy(); strings.HasPrefix(write, "eviction") && f.Exists(node) && !taint.IsLeaving(node.Spec.Taints) {
					t.Errorf("%s came before the taint", write)
				}
				return nil
			}
			f.Delete(map[string]client.Object{"claim": f.claim, "node": f.node}[deleted])
			f.runFor(20 * time.Second)
			f.wantAllGone()
			f.wantHarm("eviction Pod/web", "eviction Pod/agent", "terminate test://n")
			if point == 0 {
				points = 2 * len(f.Writes)
			}
		}
	}
}

func TestNothingIsWrittenAtRestOrForAnotherProvider(t *testing.T) {
	atRest := newFixture(t, nil, apitest.RunningPod("web", "n"))
	foreign := newFixture(t, func(f *fixture) { f.claim.Spec.NodeClassRef.Kind = "OtherNodeClass" })
	foreign.Delete(foreign.claim)
	foreign.Delete(foreign.node)
	foreignOrphan := newFixture(t, func(f *fixture) {
		f.claim.Finalizers, f.node.Labels = nil, map[string]string{"other.example/othernodeclass": "default"}
	})
	foreignOrphan.Delete(foreignOrphan.claim)
	foreignOrphan.Delete(foreignOrphan.node)
	for _, f := range []*fixture{atRest, foreign, foreignOrphan} {
		if f.runFor(20 * time.Second); len(f.Writes) > 0 {
			t.Errorf("wrote %q", f.Writes)
		}
	}
}

func TestAStaleNodeErasesNoTaint(t *testing.T) {
	f := newFixture(t, nil)
	f.Freeze(&corev1.NodeList{})
	f.Update(f.node, func() { f.node.Spec.Unschedulable, f.node.Spec.Taints = true, []corev1.Taint{taint.Cordon()} })
	f.Delete(f.claim)
	f.runFor(2 * time.Second)
	f.Thaw()
	f.runFor(time.Second)
	f.Exists(f.node)
	want := corev1.NodeSpec{ProviderID: "test://n", Unschedulable: true, Taints: []corev1.Taint{taint.Cordon(), taint.Disrupted()}}
	if diff := cmp.Diff(want, f.node.Spec); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAStalePodCacheHarmsNoPod(t *testing.T) {
	for name, cached := range map[string][]client.Object{"looks empty": nil, "looks like the next group's turn": {apitest.DaemonPod("agent", "n")}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil, cached...)
			f.Freeze(&corev1.PodList{})
			late := apitest.RunningPod("late", "n")
			late.Annotations[karpv1.AnnotationDoNotDisrupt] = "true"
			f.Create(late)
			f.Delete(f.claim)
			f.runFor(time.Minute)
			f.wantHarm()
			f.Delete(late)
			f.runFor(10 * time.Second)
			f.wantAllGone()
		})
	}
}

func TestRefusedEvictionsBackOff(t *testing.T) {
	f := newFixture(t, nil, apitest.RunningPod("guarded", "n"), apitest.RunningPod("other", "n"))
	var pauses []time.Duration
	var last time.Time
	f.Refuse = func(write string, body client.Object) error {
		if write != "eviction Pod/guarded" {
			return nil
		}
		if uid := body.(*policyv1.Eviction).DeleteOptions.Preconditions.UID; *uid != "guarded" {
			t.Errorf("the precondition names UID %s", *uid)
		}
		if !last.IsZero() {
			pauses = append(pauses, f.clock.Since(last)/time.Millisecond)
		}
		last = f.clock.Now()
		return apierrors.NewTooManyRequests("the PDB allows none", 0)
	}
	f.Delete(f.claim)
	for len(pauses) < 9 {
		// The second call stands for a watch event, which must not bring an attempt forward.
		var result reconcile.Result
		for range 2 {
			var err error
			result, err = f.reconciler.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: "n"}})
			f.Must(err)
		}
		f.clock.Step(result.RequeueAfter)
	}
	if diff := cmp.Diff([]time.Duration{100, 200, 400, 800, 1600, 3200, 6400, 10000, 10000}, pauses); diff != "" {
		t.Errorf("pauses in ms (-want +got):\n%s", diff)
	}
	if f.Exists(apitest.RunningPod("other", "n")) || len(f.instances) == 0 {
		t.Errorf("want the other pod evicted and the instance kept; wrote %q", f.Writes)
	}
}

func TestWhatSkipsTheDrain(t *testing.T) {
	unregistered := func(f *fixture) {
		f.claim.Status.NodeName, f.claim.Status.Conditions, f.node.Labels, f.node.Finalizers = "", nil, nil, nil
	}
	for name, change := range map[string]func(*fixture){
		"never registered":     unregistered,
		"launch never noted":   func(f *fixture) { unregistered(f); f.claim.Status.ProviderID = "" },
		"dead and not running": func(f *fixture) { f.node.Status.Conditions = nil; clear(f.instances) },
	} {
		t.Run(name, func(t *testing.T) {
			pod := apitest.RunningPod("web", "n")
			f := newFixture(t, change, pod)
			f.Delete(f.claim)
			f.runFor(2 * time.Second)
			if f.wantAllGone(); !f.Exists(pod) {
				t.Error("the node was drained")
			}
		})
	}
}

func TestAClaimThatLaunchedNothingGoesAlone(t *testing.T) {
	f := newFixture(t, func(f *fixture) {
		f.claim.Status, f.instances["test://n"].ClaimUID = karpv1.NodeClaimStatus{}, "another"
	})
	f.Delete(f.claim)
	f.runFor(time.Second)
	if f.wantHarm(); f.Exists(f.claim) || !f.Exists(f.node) {
		t.Errorf("want only the claim gone; wrote %q", f.Writes)
	}
}

func TestAFinalizerTakenOffByHandLeaksNothing(t *testing.T) {
	t.Run("the claim's", func(t *testing.T) {
		f := newFixture(t, func(f *fixture) { f.claim.Finalizers = nil }, apitest.RunningPod("web", "n"))
		f.Delete(f.claim)
		f.Delete(f.node) // as Kubernetes does, for want of an owner
		f.runFor(20 * time.Second)
		f.wantAllGone()
		f.wantHarm("eviction Pod/web", "terminate test://n")
	})
	t.Run("the node's", func(t *testing.T) {
		f := newFixture(t, func(f *fixture) { f.node.Finalizers = nil })
		f.Delete(f.node)
		f.runFor(5 * time.Second)
		f.wantAllGone()
	})
}

func TestWhatTheCacheLacksIsNotTakenForGone(t *testing.T) {
	for _, missing := range []string{"claim", "node"} {
		f := &fixture{t: t, API: apitest.New(t), clock: clocktesting.NewFakeClock(time.Now())}
		f.start()
		f.claim, f.node = apitest.RunningNode("n", f.clock.Now())
		if missing == "claim" {
			f.Freeze(&karpv1.NodeClaimList{})
			f.Create(f.claim, f.node)
			f.Delete(f.node)
		} else {
			f.Freeze(&corev1.NodeList{})
			f.Create(f.claim, f.node)
		}
		if f.runFor(20 * time.Second); len(f.Writes) > 0 {
			t.Errorf("with no %s in the cache, wrote %q", missing, f.Writes)
		}
	}
}

func TestFinalizersOutlastTheInstance(t *testing.T) {
	f := newFixture(t, nil)
	outage := errors.New("the cloud is down")
	f.Delete(f.claim)
	f.runFor(time.Second)
	f.clock.Step(time.Minute)
	f.Refuse = func(write string, _ client.Object) error {
		if strings.HasPrefix(write, "terminate") {
			return outage
		}
		return nil
	}
	_, err := f.reconciler.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: "n"}})
	if !errors.Is(err, outage) || !f.Exists(f.claim) || !f.Exists(f.node) {
		t.Fatalf("got %v after %q; want the cloud's error, and both objects kept", err, f.Writes)
	}
	f.Refuse = nil
	f.runFor(2 * time.Second)
	f.wantAllGone()
}

func TestAnInstanceThatCannotBeEndedIsToldOfOnce(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.node.Name, f.claim.Status.NodeName = "host", "host" })
	f.Delete(f.claim)
	f.runFor(time.Second)
	f.clock.Step(time.Minute)
	for request := range 3 {
		f.Refuse = func(write string, _ client.Object) error {
			if strings.HasPrefix(write, "terminate") {
				return fmt.Errorf("request %d was refused", request)
			}
			return nil
		}
		if _, err := f.reconciler.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: "n"}}); err == nil {
			t.Fatalf("no error after %q", f.Writes)
		}
	}
	failures := slices.DeleteFunc(slices.Clone(f.Events), func(e string) bool { return !strings.Contains(e, "FailedTermination") })
	if len(failures) != 2 || !strings.Contains(failures[0], "test://n") {
		t.Errorf("FailedTermination events are %q, want one that names the instance on the Node, and one on the claim", failures)
	}
}

func TestOnlyADrainThatIsHeldUpFails(t *testing.T) {
	for want, hold := range map[string]func(*corev1.Pod){
		"":                       func(*corev1.Pod) {},
		"is annotated":           func(pod *corev1.Pod) { pod.Annotations[karpv1.AnnotationDoNotDisrupt] = "true" },
		"after its grace period": func(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/hold"} },
	} {
		pod := apitest.RunningPod("web", "n")
		hold(pod)
		f := newFixture(t, nil, pod)
		f.Delete(f.node)
		f.runFor(50 * time.Second)
		failures := slices.DeleteFunc(slices.Clone(f.Events), func(e string) bool { return !strings.Contains(e, "FailedDraining") })
		if got := strings.Join(failures, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("FailedDraining events are %q, want %q", got, want)
		}
	}
}

func TestEventsTellEachStepInWords(t *testing.T) {
	f := newFixture(t, nil, apitest.RunningPod("web", "n"))
	f.Delete(f.node)
	f.runFor(20 * time.Second)
	for _, want := range []string{
		"n Draining: The node takes no new pods, and those on it are being evicted",
		"n Drained: No pod is left to evict",
		"n VolumesDetached: No volume is left to detach",
		"n InstanceTerminating: Asked the cloud to end the instance",
	} {
		if !slices.Contains(f.Events, want) {
			t.Errorf("no event %q among %q", want, f.Events)
		}
	}
}
