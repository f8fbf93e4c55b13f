package nodeclaim

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/cloudtest"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

const claimName, nodeName, providerID = "claim", "node", "stub://one"

var errInjected = errors.New("injected")

// stubCloud has one instance to give.
type stubCloud struct {
	cloud.Provider
	err      error
	onLaunch func()
	launches int
	ended    bool
}

func (*stubCloud) NodeClassKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{{Group: "example.com", Version: "v1", Kind: "Class"}}
}

func (c *stubCloud) Launch(context.Context, *karpv1.NodeClaim) (*cloud.Instance, error) {
	if c.launches++; c.onLaunch != nil {
		c.onLaunch()
	}
	labels := map[string]string{corev1.LabelInstanceTypeStable: "small", "team": "the-clouds"}
	return &cloud.Instance{ProviderID: providerID, Labels: labels, Capacity: model.Resources{corev1.ResourceCPU: 2000}, Price: model.PriceOf(0.25)}, c.err
}

func (c *stubCloud) Terminate(context.Context, string) error {
	c.ended = true
	return nil
}

// faults are what goes wrong with the writes of one reconciliation.
type faults struct {
	// beforeNodeWrite runs between the reconciler's read of the Node and its write.
	beforeNodeWrite func()
	loseNodeReply   bool
	failNodeWrite   bool
	failClaimWrite  bool
	failStatusWrite bool
}

// world is one claim of one pool, a reconciler, and a cache that moves only when told to.
type world struct {
	t      *testing.T
	api    client.WithWatch
	cloud  *stubCloud
	clock  *clocktesting.FakeClock
	events *record.FakeRecorder
	r      *Reconciler

	cachedNodes []corev1.Node
	cachedClaim *karpv1.NodeClaim
	faults      faults
	writes      int
	// onNodeWrite sees each version of the Node that the reconciler stores.
	onNodeWrite func(*corev1.Node)
}

func newWorld(t *testing.T, spec karpv1.NodeClaimSpec) *world {
	w := &world{t: t, cloud: &stubCloud{}, clock: clocktesting.NewFakeClock(time.Unix(1e9, 0)), events: record.NewFakeRecorder(100)}
	w.api = cloudtest.NewAPI(&karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "pool", UID: "pool"}})
	w.r = &Reconciler{
		Client: interceptor.NewClient(w.api, interceptor.Funcs{Get: w.cachedGet, List: w.cachedList, Patch: w.patch, SubResourcePatch: w.patchStatus}),
		Reader: w.api, Provider: w.cloud, Clock: w.clock, Recorder: event.NewRecorder(w.events, w.clock), Log: slog.New(slog.DiscardHandler),
	}
	w.createClaim(spec)
	return w
}

func (w *world) createClaim(spec karpv1.NodeClaimSpec) {
	if spec.NodeClassRef.Kind == "" {
		spec.NodeClassRef = karpv1.NodeClassReference{Group: "example.com", Kind: "Class", Name: "default"}
	}
	w.must(w.api.Create(w.t.Context(), &karpv1.NodeClaim{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Name: claimName, UID: types.UID(w.clock.Now().String()), CreationTimestamp: metav1.NewTime(w.clock.Now()),
		Labels:      map[string]string{karpv1.LabelNodePool: "pool", "team": "ours"},
		Annotations: map[string]string{"note": "copied", model.AnnotationPlannedPods: "a=1"},
	}}))
	w.syncCache()
}

func (w *world) cachedGet(ctx context.Context, api client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if claim, ok := object.(*karpv1.NodeClaim); ok {
		w.cachedClaim.DeepCopyInto(claim)
		return nil
	}
	return api.Get(ctx, key, object)
}

func (w *world) cachedList(_ context.Context, _ client.WithWatch, list client.ObjectList, _ ...client.ListOption) error {
	if nodes, ok := list.(*corev1.NodeList); ok { // This world has no pods or DaemonSets.
		(&corev1.NodeList{Items: w.cachedNodes}).DeepCopyInto(nodes)
	}
	return nil
}

func (w *world) patch(ctx context.Context, api client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	w.writes++
	node, isNode := object.(*corev1.Node)
	if isNode && w.faults.failNodeWrite || !isNode && w.faults.failClaimWrite {
		return errInjected
	}
	if isNode && w.faults.beforeNodeWrite != nil {
		w.faults.beforeNodeWrite()
	}
	if err := api.Patch(ctx, object, patch); err != nil || !isNode {
		return err
	}
	if w.onNodeWrite != nil {
		w.onNodeWrite(node)
	}
	if w.faults.loseNodeReply {
		return errInjected
	}
	return nil
}

func (w *world) patchStatus(ctx context.Context, api client.Client, _ string, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	if w.writes++; w.faults.failStatusWrite {
		return errInjected
	}
	return api.Status().Patch(ctx, object, patch)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) syncCache() {
	var nodes corev1.NodeList
	w.must(w.api.List(w.t.Context(), &nodes))
	w.cachedNodes, w.cachedClaim = nodes.Items, w.claim()
}

// reconcileWith runs the reconciler once on the cache as it is, and returns the wait that it asks for.
func (w *world) reconcileWith(f faults) time.Duration {
	w.t.Helper()
	w.faults = f
	result, err := w.r.Reconcile(w.t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: claimName}})
	if !errors.Is(err, errInjected) {
		w.must(err)
	}
	return result.RequeueAfter
}

func (w *world) reconcile() time.Duration {
	w.t.Helper()
	w.syncCache()
	return w.reconcileWith(faults{})
}

func (w *world) claim() *karpv1.NodeClaim {
	w.t.Helper()
	claim := &karpv1.NodeClaim{}
	w.must(w.api.Get(w.t.Context(), client.ObjectKey{Name: claimName}, claim))
	return claim
}

func (w *world) node() *corev1.Node {
	w.t.Helper()
	node := &corev1.Node{}
	w.must(w.api.Get(w.t.Context(), client.ObjectKey{Name: nodeName}, node))
	return node
}

// join creates a Ready Node for the instance.
func (w *world) join(name string, labels map[string]string, taints ...corev1.Taint) {
	w.must(w.api.Create(w.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: providerID, Taints: taints},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}))
}

func (w *world) editNode(edit func(*corev1.Node)) {
	node := w.node()
	edit(node)
	w.must(w.api.Update(w.t.Context(), node))
}

// removeClaim does what termination would.
func (w *world) removeClaim() {
	claim := w.claim()
	claim.Finalizers = nil
	w.must(w.api.Update(w.t.Context(), claim))
	w.must(client.IgnoreNotFound(w.api.Delete(w.t.Context(), claim)))
}

func (w *world) wantCondition(conditionType, want string) {
	w.t.Helper()
	if c := lifecycle.ClaimConditions(w.claim()).Get(conditionType); c == nil || string(c.Status)+"/"+c.Reason != want {
		w.t.Fatalf("%s = %v, want %s", conditionType, c, want)
	}
}

func (w *world) wantDeleted(want bool) {
	w.t.Helper()
	if got := w.claim().DeletionTimestamp != nil; got != want {
		w.t.Fatalf("claim deleted = %t, want %t", got, want)
	}
}

// warnings returns the reasons of the warnings since the last call.
func (w *world) warnings() string {
	var reasons []string
	for len(w.events.Events) > 0 {
		if fields := strings.Fields(<-w.events.Events); fields[0] == corev1.EventTypeWarning {
			reasons = append(reasons, fields[1])
		}
	}
	return strings.Join(reasons, " ")
}
