package deviceplugin_test

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/apitest"
	controller "tenon.sh/tenon/internal/controller/deviceplugin"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// A world is an API server and a cloud whose classes all sell the types "cpu" and "gpu".
type world struct {
	*apitest.API
	cloud.Provider
	t       *testing.T
	options controller.Options
	bundled bool
	// userDataTaints come with every class.
	userDataTaints []corev1.Taint
	broken         map[string]error
}

func newWorld(t *testing.T, mode controller.Mode) *world {
	return &world{API: apitest.New(t), t: t, options: controller.Options{Mode: mode, Image: deviceplugin.DefaultImage}, broken: map[string]error{}}
}

func (*world) NodeClassKinds() []schema.GroupVersionKind { return apitest.ClassKinds() }

func (w *world) Catalog(_ context.Context, class karpv1.NodeClassReference) ([]*model.InstanceType, error) {
	return []*model.InstanceType{w.instanceType("cpu"), w.instanceType("gpu")}, w.broken[class.Name]
}

func (w *world) instanceType(name string) *model.InstanceType {
	t := &model.InstanceType{
		Name: name, Labels: map[string]string{corev1.LabelInstanceTypeStable: name}, Capacity: model.Resources{corev1.ResourcePods: 10},
		Offerings: []model.Offering{{}}, BundledGPUPlugin: w.bundled, Taints: w.userDataTaints,
	}
	if name == "gpu" {
		t.Labels["karpenter.k8s.aws/instance-gpu-manufacturer"], t.Capacity[model.ResourceNVIDIAGPU] = "nvidia", 1
	}
	t.Allocatable = t.Capacity
	return t
}

type countingCreates struct {
	client.Client
	api *apitest.API
}

func (c countingCreates) Create(ctx context.Context, o client.Object, options ...client.CreateOption) error {
	return c.api.Write("create DaemonSet/"+o.GetName(), o, func() error { return c.Client.Create(ctx, o, options...) })
}

// pass runs a new reconciler, as after a restart.
func (w *world) pass() error {
	r := &controller.Reconciler{
		Client: countingCreates{w.Cached(), w.API}, Reader: w.Live, Provider: w, Options: w.options,
		Recorder: event.NewRecorder(w.API, clocktesting.NewFakeClock(time.Time{})), Log: slog.New(slog.DiscardHandler),
	}
	_, err := r.Reconcile(w.t.Context(), reconcile.Request{})
	return err
}

// expect checks the verbs of one pass's writes, and that a second pass makes none.
func (w *world) expect(want ...string) {
	w.t.Helper()
	w.Writes = nil
	w.Must(w.pass())
	w.Must(w.pass())
	var got []string
	for _, write := range w.Writes {
		got = append(got, strings.Fields(write)[0])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("writes (-want +got):\n%s", diff)
	}
}

// expectKeys checks the keys that a DaemonSet tolerates, the two customary ones aside.
func (w *world) expectKeys(set *appsv1.DaemonSet, want ...string) {
	w.t.Helper()
	var got []string
	for _, toleration := range w.read(set).Spec.Template.Spec.Tolerations {
		if !slices.Contains(deviceplugin.Tolerations(nil), toleration) {
			got = append(got, toleration.Key)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("keys that %s tolerates (-want +got):\n%s", set.Name, diff)
	}
}

func (w *world) expectEvent(text string) {
	w.t.Helper()
	if !strings.Contains(strings.Join(w.Events, "\n"), text) {
		w.t.Fatalf("no event says %q: %q", text, w.Events)
	}
}

func (w *world) read(set *appsv1.DaemonSet) *appsv1.DaemonSet {
	w.t.Helper()
	stored := &appsv1.DaemonSet{}
	w.Must(w.Live.Get(w.t.Context(), client.ObjectKeyFromObject(set), stored))
	return stored
}

func (w *world) selects(node *corev1.Node) bool {
	return ingest.DaemonSet(w.read(managed()), nil).Shape.NodeTerms.Match(model.LookupIn(node.Labels))
}

func (w *world) taints(list string) []corev1.Taint {
	taints, err := taint.ParseList(list)
	w.Must(err)
	return taints
}

func (w *world) addPool(name, class, instanceType, taints string) *karpv1.NodePool {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	kind, spec := apitest.ClassKinds()[0], &pool.Spec.Template.Spec
	spec.NodeClassRef = karpv1.NodeClassReference{Group: kind.Group, Kind: kind.Kind, Name: class}
	spec.Requirements = []karpv1.Requirement{{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{instanceType}}}
	spec.Taints = w.taints(taints)
	w.Create(pool)
	return pool
}

func (w *world) retaint(pool *karpv1.NodePool, taints string) {
	w.Update(pool, func() { pool.Spec.Template.Spec.Taints = w.taints(taints) })
}

func (w *world) launch(name string, pool *karpv1.NodePool) (*karpv1.NodeClaim, *corev1.Node) {
	claim, node := apitest.RunningNode(name, time.Unix(1e9, 0))
	spec := pool.Spec.Template.Spec
	t := w.instanceType(spec.Requirements[0].Values[0])
	claim.Finalizers, claim.Labels = nil, maps.Clone(ingest.Pool(pool, nil).Labels)
	maps.Copy(claim.Labels, t.Labels)
	claim.Spec.NodeClassRef, claim.Spec.Taints, claim.Status.Capacity = spec.NodeClassRef, slices.Clone(spec.Taints), t.Capacity.List()
	node.Finalizers, node.Labels, node.Spec.Taints = nil, maps.Clone(claim.Labels), slices.Concat(spec.Taints, w.userDataTaints)
	node.Labels[corev1.LabelHostname], node.Status.NodeInfo.OSImage = name, "Amazon Linux 2023"
	if w.bundled {
		node.Status.NodeInfo.OSImage = "Bottlerocket OS"
	}
	w.Create(claim, node)
	return claim, node
}

// install creates someone else's plugin, which selects every node.
func (w *world) install(name string, tolerated ...string) *appsv1.DaemonSet {
	set := managed()
	set.Name, set.Spec.Template.Spec.Affinity, set.Spec.Template.Spec.Tolerations = name, nil, nil
	for _, key := range tolerated {
		set.Spec.Template.Spec.Tolerations = append(set.Spec.Template.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	w.Create(set)
	return set
}

func managed() *appsv1.DaemonSet { return deviceplugin.DaemonSet(nil, deviceplugin.DefaultImage) }
