package disruption

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/apitest"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

// A fixture is a pool of nodes that have been empty for an hour. Nothing
// finishes a deletion here, so a deleted claim goes on using its budget.
type fixture struct {
	*apitest.API
	cloud.Provider
	t          *testing.T
	clock      *clocktesting.FakeClock
	reconciler *Reconciler
	pool       *karpv1.NodePool
	names      []string
	needed     sets.Set[string]
	plannerErr error
	plans      int
}

func newFixture(t *testing.T, budget string, names ...string) *fixture {
	f := &fixture{t: t, clock: clocktesting.NewFakeClock(time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)), names: names}
	f.pool = &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: apitest.Pool}}
	f.pool.Spec.Disruption = karpv1.Disruption{ConsolidationPolicy: karpv1.ConsolidationPolicyWhenEmpty, ConsolidateAfter: "0s", Budgets: []karpv1.Budget{{Nodes: budget}}}
	f.API = apitest.New(t, f.pool)
	for _, name := range names {
		f.Create(apitest.RunningNode(name, f.clock.Now().Add(-time.Hour)))
	}
	f.start()
	return f
}

func (f *fixture) NodeClassKinds() []schema.GroupVersionKind { return apitest.ClassKinds() }

func (f *fixture) start() {
	f.reconciler = &Reconciler{Client: f.Cached(), Reader: f.Live, Provider: f, Clock: f.clock,
		Recorder: event.NewRecorder(f.API, f.clock), Log: slog.New(slog.DiscardHandler),
		NeededClaims: func(context.Context) (sets.Set[string], error) {
			f.plans++
			return f.needed, f.plannerErr
		}}
}

func (f *fixture) run(loop reconcile.Func, name string) {
	f.t.Helper()
	if _, err := loop(f.t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}); f.Restart() {
		f.start()
	} else if !errors.Is(err, f.plannerErr) {
		f.Must(err)
	}
}

// runFor runs both loops once a second.
func (f *fixture) runFor(length time.Duration) {
	f.t.Helper()
	for range length / time.Second {
		f.run(f.reconciler.Reconcile, "")
		for _, name := range f.names {
			f.run(f.reconciler.ReconcileClaim, name)
		}
		f.clock.Step(time.Second)
	}
}

func (f *fixture) pair(name string) (*karpv1.NodeClaim, *corev1.Node) {
	claim, node := &karpv1.NodeClaim{}, &corev1.Node{}
	claim.Name, node.Name = name, name
	f.Exists(claim)
	f.Exists(node)
	return claim, node
}

const (
	untouched = ""
	settling  = "record reason taint"
	committed = "record reason taint deleted"
)

func (f *fixture) state(name string) string {
	claim, node := f.pair(name)
	var marks []string
	for i, has := range []bool{
		lifecycle.HasDisruptionRecord(claim),
		lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionDisruptionReason),
		taint.IsLeaving(node.Spec.Taints),
		claim.DeletionTimestamp != nil,
	} {
		if has {
			marks = append(marks, strings.Fields(committed)[i])
		}
	}
	return strings.Join(marks, " ")
}

// want compares the state of each node.
func (f *fixture) want(want ...string) {
	f.t.Helper()
	var got []string
	for _, name := range f.names {
		got = append(got, f.state(name))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Fatalf("with a crash at %d, after %q (-want +got):\n%s", f.CrashAt, f.Writes, diff)
	}
}

func (f *fixture) wantEvent(text string) {
	f.t.Helper()
	if !slices.ContainsFunc(f.Events, func(e string) bool { return strings.Contains(e, text) }) {
		f.t.Errorf("no event says %q: %q", text, f.Events)
	}
}

func (f *fixture) wantAtRest() {
	f.t.Helper()
	f.Writes = nil
	if f.runFor(15 * time.Second); len(f.Writes) > 0 {
		f.t.Errorf("wrote %q at rest", f.Writes)
	}
}

func TestACrashAroundAnyWriteResumesWithinBudget(t *testing.T) {
	for point, points := 0, 1; point <= points; point++ {
		f := newFixture(t, "1", "a", "b")
		f.CrashAt = point
		var tainted time.Time
		f.Refuse = func(write string, _ client.Object) error {
			switch write {
			case "patch Node/a":
				tainted = f.clock.Now()
				f.want("record reason", untouched)
			case "delete NodeClaim/a":
				if f.want(settling, untouched); f.clock.Since(tainted) < lifecycle.TaintSettle {
					t.Errorf("with a crash at %d, the commit came %s after the taint", point, f.clock.Since(tainted))
				}
			}
			return nil
		}
		f.runFor(10 * time.Second)
		f.want(committed, untouched)
		if point == 0 {
			points = 2 * len(f.Writes)
		}
	}
}

func TestACrashAroundAnyWriteOfARollBackLeavesNothing(t *testing.T) {
	for point, points := 0, 1; point <= points; point++ {
		f := newFixture(t, "1", "a")
		f.runFor(time.Second)
		before := len(f.Writes)
		if point > 0 {
			f.CrashAt = 2*before + point
		}
		f.Create(apitest.RunningPod("late", "a"))
		f.runFor(10 * time.Second)
		f.want(untouched)
		if point == 0 {
			points = 2 * (len(f.Writes) - before)
		}
	}
}

func TestALaggingCacheOverspendsNoBudget(t *testing.T) {
	f := newFixture(t, "50%", "a", "b", "c")
	f.needed = sets.New("a")
	f.Freeze(&karpv1.NodeClaimList{})
	f.Freeze(&corev1.NodeList{})
	f.runFor(time.Second)
	f.needed = nil
	f.runFor(10 * time.Second)
	f.want(untouched, settling, settling)
	f.Thaw()
	f.runFor(10 * time.Second)
	f.want(untouched, committed, committed)
}

func TestALaggingCacheClearsNoTaintInUse(t *testing.T) {
	f := newFixture(t, "1", "chosen", "deleted")
	f.Freeze(&karpv1.NodeClaimList{})
	f.runFor(time.Second)
	claim, node := f.pair("deleted")
	f.Delete(claim)
	f.Update(node, func() { lifecycle.MarkTerminating(node) })
	f.runFor(3 * time.Second)
	f.want(settling, "taint deleted")
}

func TestPodsThatTheCacheMissesKeepTheirNode(t *testing.T) {
	f := newFixture(t, "100%", "before", "after")
	f.Freeze(&corev1.PodList{})
	f.Create(apitest.RunningPod("early", "before"))
	f.runFor(time.Second)
	f.want(untouched, settling)
	f.Create(apitest.RunningPod("late", "after"))
	f.runFor(lifecycle.TaintSettle)
	f.want(untouched, untouched)
	f.wantEvent("after ConsolidationRejected: The removal is called off, because the node is no longer empty")
	f.wantAtRest()
}

func TestAPodThatIsSeenToLandReopensItsNodeAtOnce(t *testing.T) {
	f := newFixture(t, "1", "a")
	f.runFor(time.Second)
	f.want(settling)
	f.Create(apitest.RunningPod("late", "a"))
	f.runFor(2 * time.Second)
	f.want(untouched)
}

func TestWhatKeepsAnEmptyNode(t *testing.T) {
	for name, keep := range map[string]func(*fixture){
		"a pending pod": func(f *fixture) { f.needed = sets.New("a") },
		"the node's annotation": func(f *fixture) {
			_, node := f.pair("a")
			f.Update(node, func() { node.Annotations = map[string]string{karpv1.AnnotationDoNotDisrupt: "true"} })
		},
		"a pod's annotation": func(f *fixture) {
			pod := apitest.DaemonPod("agent", "a")
			pod.Annotations[karpv1.AnnotationDoNotDisrupt] = "true"
			f.Create(pod)
		},
		"a PDB": func(f *fixture) {
			f.Create(apitest.DaemonPod("agent", "a"), &policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "all"},
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
			})
		},
		"Never":   func(f *fixture) { f.Update(f.pool, func() { f.pool.Spec.Disruption.ConsolidateAfter = karpv1.Never }) },
		"no pool": func(f *fixture) { f.Delete(f.pool) },
	} {
		t.Run(name+" from the start", func(t *testing.T) {
			f := newFixture(t, "1", "a")
			keep(f)
			f.runFor(time.Second)
			f.want(untouched)
			f.wantAtRest()
		})
		t.Run(name+" after the taint", func(t *testing.T) {
			f := newFixture(t, "1", "a")
			f.runFor(time.Second)
			f.want(settling)
			keep(f)
			f.runFor(lifecycle.TaintSettle)
			f.want(untouched)
		})
	}
}

func TestAPodThatAsksForAChosenNodeAvertsTheTaint(t *testing.T) {
	f := newFixture(t, "1", "a")
	f.Refuse = func(string, client.Object) error {
		f.needed = sets.New("a")
		return nil
	}
	f.runFor(time.Second)
	if f.want(untouched); slices.Contains(f.Writes, "patch Node/a") {
		t.Errorf("wrote %q", f.Writes)
	}
}

func TestAFailingPlannerEndsInARollBack(t *testing.T) {
	f := newFixture(t, "1", "a")
	f.runFor(time.Second)
	f.plannerErr = errors.New("no catalog")
	f.runFor(10 * time.Second)
	f.want(settling)
	f.clock.Step(10 * time.Minute)
	f.runFor(2 * time.Second)
	f.want(untouched)
}

func TestConsolidateAfterCountsFromTheLastPodAcrossARestart(t *testing.T) {
	f := newFixture(t, "1", "a")
	f.Update(f.pool, func() { f.pool.Spec.Disruption.ConsolidateAfter = "30s" })
	pod := apitest.RunningPod("web", "a")
	f.Create(pod)
	f.runFor(time.Second)
	f.wantAtRest()

	// The claim is still Consolidatable when the next pass finds its node empty.
	f.Delete(pod)
	left := f.clock.Now()
	f.runFor(10 * time.Second)
	f.start()
	f.runFor(20 * time.Second)
	f.want(untouched)
	if claim, _ := f.pair("a"); !claim.Status.LastPodEventTime.Time.Equal(left) || f.plans > 0 {
		t.Errorf("lastPodEventTime is %v, want %v; planned %d times with no candidate", claim.Status.LastPodEventTime, left, f.plans)
	}
	f.runFor(time.Second)
	f.want(settling)
}

func TestANewNodeWaitsForItsPods(t *testing.T) {
	f := newFixture(t, "1")
	f.names = []string{"new"}
	f.Create(apitest.RunningNode("new", f.clock.Now()))
	f.runFor(lifecycle.FreshNodeShield)
	f.want(untouched)
	f.runFor(time.Second)
	f.want(settling)
}

func TestABudgetThatAllowsNothingSaysSo(t *testing.T) {
	for text, budget := range map[string]karpv1.Budget{
		"A budget allows no disruption": {Nodes: "0"},
		"budgets[0]: schedule":          {Nodes: "1", Schedule: "61 * * * *", Duration: "1h"},
	} {
		f := newFixture(t, "1", "a")
		f.Update(f.pool, func() { f.pool.Spec.Disruption.Budgets[0] = budget })
		f.runFor(time.Second)
		f.want(untouched)
		f.wantEvent(text)
	}
}

func TestLeftoversAreClearedOnlyFromOurNodes(t *testing.T) {
	f := newFixture(t, "0")
	f.names = []string{"ours", "theirs"}
	for _, name := range f.names {
		claim, node := apitest.RunningNode(name, f.clock.Now())
		if name == "theirs" {
			claim.Spec.NodeClassRef.Kind = "OtherNodeClass"
		}
		lifecycle.ClaimConditions(claim).Set(lifecycle.TrueBecause(karpv1.ConditionDisruptionReason, "Drifted", "Drifted"), f.clock.Now())
		node.Spec.Taints = []corev1.Taint{taint.Disrupted(), taint.Cordon()}
		f.Create(claim, node)
	}
	f.runFor(time.Second)
	f.want(untouched, "reason taint")
	if _, node := f.pair("ours"); !cmp.Equal(node.Spec.Taints, []corev1.Taint{taint.Cordon()}) {
		t.Errorf("the taints are %v; want the cordon alone", node.Spec.Taints)
	}
}

func TestPodsAreToldWhatTheirAnnotationMeans(t *testing.T) {
	f := newFixture(t, "0", "a")
	for name, value := range map[string]string{"wrong": "false", "timed": "2s"} {
		pod := apitest.RunningPod(name, "a")
		pod.Annotations[karpv1.AnnotationDoNotDisrupt], pod.Status.StartTime = value, new(metav1.NewTime(f.clock.Now()))
		f.Create(pod)
	}
	f.runFor(3 * time.Second)
	f.wantEvent("wrong InvalidDoNotDisruptAnnotation")
	f.wantEvent("timed DoNotDisruptUntil: Protected from disruption until 2030-01-07T12:00:02Z")
	f.wantEvent("timed DoNotDisruptGracePeriodElapsed")
}

func TestAUsedUpBudgetIsNamedOnTheNodeThatItKeeps(t *testing.T) {
	f := newFixture(t, "100%", "a", "b")
	f.Update(f.pool, func() { f.pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "5"}, {Nodes: "10%"}} })
	f.runFor(10 * time.Second)
	f.want(committed, untouched)
	f.wantEvent("b DisruptionBlocked: The node is empty but stays, because budgets[1] (nodes: 10%) of NodePool " + apitest.Pool + " is used up")
}
