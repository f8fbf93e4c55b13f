package plan_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
)

var schedulerCases = flag.Uint64("cases", 100, "how many random clusters are put to kube-scheduler")

// The oracle proposes an order, and the real kube-scheduler must bind each pod on its planned node.
func TestKubeSchedulerAcceptsEveryPlacement(t *testing.T) {
	const atOnce = 12
	api := startScheduler(t)
	var group errgroup.Group
	var placements atomic.Int64
	group.SetLimit(atOnce)
	for seed := range *schedulerCases {
		w := generate(seed)
		decided := plan.Provision(w.snapshot(t), plan.Options{})
		group.Go(func() error {
			order, found := w.sequencer().order(w.bindings(decided, dice{rand.New(rand.NewPCG(seed, 2))}.anyChoice))
			err := errors.New("in no order could the pods be bound")
			if found {
				err = newTrial(api, w, seed).play(t.Context(), order)
			}
			if placements.Add(int64(len(order))); err != nil {
				t.Errorf("seed %d: %v\n%s", seed, err, transcript(decided))
			}
			return nil
		})
	}
	_ = group.Wait()
	t.Logf("%d placements in %d cases", placements.Load(), *schedulerCases)

	// The trial must be able to fail: no node holds a pod that is larger than itself.
	w := generate(0)
	node, pod := dice{rand.New(rand.NewPCG(0, 0))}.node("small", w.types[0]), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespaces()[0], Name: "large"}}
	pod.Spec.Containers, pod.Spec.Affinity = containers(64_000, 1), &corev1.Affinity{}
	impossible := newTrial(api, w, *schedulerCases)
	impossible.impatient = true
	if err := impossible.play(t.Context(), []binding{{pod, node}}); !errors.Is(err, errRefused) {
		t.Errorf("an impossible placement gave %v", err)
	}
}

func startScheduler(t *testing.T) client.Client {
	t.Helper()
	api := sandboxtest.Start(t, sandboxtest.Options{APIServerOnly: true, AndScheduler: true}).Client()
	objects := []client.Object{
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: urgent}, Value: urgentPriority, PreemptionPolicy: new(corev1.PreemptNever)},
		&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: heavy}, Handler: heavy, Overhead: &nodev1.Overhead{PodFixed: heavyOverhead()}},
	}
	for _, namespace := range generate(0).Namespaces {
		objects = append(objects, namespace)
	}
	for _, object := range objects {
		if err := api.Create(t.Context(), object); err != nil {
			t.Fatal(err)
		}
	}
	return api
}

var errRefused = errors.New("kube-scheduler refuses")

// trial is one world in a shared cluster. Its topology keys are its own, so other worlds' nodes and pods count for nothing.
// A pod is held to its node by a resource that no other node has, which unlike a selector or a taint changes no spread.
type trial struct {
	world
	api    client.Client
	prefix string
	joined []*corev1.Node
	// impatient trials take the first refusal for an answer. It may be of a node that kube-scheduler has yet to see.
	impatient bool
	created   []client.Object
}

func newTrial(api client.Client, w world, seed uint64) *trial {
	return &trial{world: w, api: api, prefix: fmt.Sprintf("case-%d.", seed)}
}

func (t *trial) play(ctx context.Context, order []binding) (err error) {
	defer func() {
		for _, object := range slices.Backward(t.created) {
			err = errors.Join(err, t.api.Delete(ctx, object, client.GracePeriodSeconds(0)))
		}
	}()
	for _, node := range t.Nodes {
		if err := t.join(ctx, node); err != nil {
			return err
		}
	}
	for _, b := range order {
		pod := t.translate(b.pod, b.node)
		if err := errors.Join(t.join(ctx, b.node), t.createPod(ctx, pod, b.pod.Name)); err != nil {
			return err
		}
		if err := t.awaitBinding(ctx, pod); err != nil {
			return fmt.Errorf("%s on %s: %w", b.pod.Name, b.node.Name, err)
		}
	}
	return nil
}

func (t *trial) create(ctx context.Context, object client.Object) error {
	object.SetName(t.prefix + object.GetName())
	t.created = append(t.created, object)
	return t.api.Create(ctx, object)
}

func (t *trial) pin(node *corev1.Node) corev1.ResourceName {
	return corev1.ResourceName(t.prefix + "test/" + node.Name)
}

// join creates a node with the pods that come with it, unless it exists.
func (t *trial) join(ctx context.Context, original *corev1.Node) error {
	if slices.Contains(t.joined, original) {
		return nil
	}
	t.joined = append(t.joined, original)
	node := original.DeepCopy()
	for _, key := range []string{zoneKey, hostKey} {
		node.Labels[t.prefix+key] = node.Labels[key]
	}
	node.Status.Allocatable[t.pin(original)] = resource.MustParse("100")
	var errs []error
	if len(t.Storage.CSINodes) > 0 {
		errs = append(errs, t.create(ctx, csiNode(node.Name)))
	}
	errs = append(errs, t.create(ctx, node))
	residents := slices.DeleteFunc(slices.Clone(t.Pods), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != original.Name })
	for _, resident := range append(residents, t.daemonsOn(original)...) {
		pod := t.translate(resident, original)
		pod.Name, pod.Spec.NodeName = pod.Name+"."+original.Name, node.Name
		errs = append(errs, t.createPod(ctx, pod, resident.Name))
	}
	return errors.Join(errs...)
}

func (t *trial) translate(original *corev1.Pod, node *corev1.Node) *corev1.Pod {
	pod := original.DeepCopy()
	spec := &pod.Spec
	main := &spec.Containers[0].Resources
	if main.Limits == nil {
		main.Limits = corev1.ResourceList{}
	}
	main.Limits[t.pin(node)], main.Requests[t.pin(node)] = resource.MustParse("1"), resource.MustParse("1")
	for i := range spec.TopologySpreadConstraints {
		spec.TopologySpreadConstraints[i].TopologyKey = t.prefix + spec.TopologySpreadConstraints[i].TopologyKey
	}
	var required [][]corev1.PodAffinityTerm
	if a := spec.Affinity.PodAffinity; a != nil {
		required = append(required, a.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		required = append(required, a.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for _, terms := range required {
		for i := range terms {
			terms[i].TopologyKey = t.prefix + terms[i].TopologyKey
		}
	}
	return pod
}

// createPod first creates the volume of that name, if there is one.
func (t *trial) createPod(ctx context.Context, pod *corev1.Pod, volumeName string) error {
	if i := slices.IndexFunc(t.Storage.Volumes, func(v *corev1.PersistentVolume) bool { return v.Name == volumeName }); i >= 0 {
		volume, claim := t.Storage.Volumes[i].DeepCopy(), t.Storage.Claims[i].DeepCopy()
		claim.Spec.VolumeName, pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName = t.prefix+volumeName, t.prefix+volumeName
		if err := errors.Join(t.create(ctx, volume), t.create(ctx, claim)); err != nil {
			return err
		}
	}
	return t.create(ctx, pod)
}

func (t *trial) awaitBinding(ctx context.Context, pod *corev1.Pod) error {
	verdict := errors.New("kube-scheduler has not answered")
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, sandboxtest.Timeout, false, func(ctx context.Context) (bool, error) {
		if err := t.api.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil || pod.Spec.NodeName != "" {
			return true, err
		}
		if len(pod.Status.Conditions) > 0 {
			if verdict = fmt.Errorf("%w: %s", errRefused, pod.Status.Conditions[0].Message); t.impatient {
				return true, verdict
			}
		}
		return false, nil
	})
	if err != nil {
		return errors.Join(verdict, err)
	}
	return nil
}
