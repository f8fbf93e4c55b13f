package kubelet_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
)

func TestKubelet(t *testing.T) {
	s := sandboxtest.Start(t, sandboxtest.Options{APIServerOnly: true})
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- kubelet.Run(ctx, s.Config(), slog.New(slog.DiscardHandler)) }()
	defer func() {
		cancel()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	}()
	for name, test := range map[string]func(fixture){
		"runs":   runsPods,
		"others": leavesOtherNodesAlone,
		"held":   holdsNodesAndPods,
		"delays": takesItsTime,
		"agent":  removesTaintsOnce,
		"stops":  stopsPods,
	} {
		t.Run(name, func(t *testing.T) { test(fixture{T: t, client: s.Client(), name: name}) })
	}
}

func runsPods(f fixture) {
	node, pod := f.node(nil), f.pod("a", nil)
	pod.Spec.InitContainers = []corev1.Container{
		{Name: "setup", Image: "pause"},
		{Name: "sidecar", Image: "pause", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
	}
	f.create(pod, node) // the pod first: its node's arrival must start it
	f.waitForReady(pod, corev1.ConditionTrue)
	status := pod.Status
	if status.Phase != corev1.PodRunning || status.PodIP == "" || status.HostIP == "" || status.StartTime == nil ||
		status.ContainerStatuses[0].State.Running == nil ||
		status.InitContainerStatuses[0].State.Terminated == nil || status.InitContainerStatuses[1].State.Running == nil {
		f.Errorf("incomplete status: %+v", status)
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Namespace: corev1.NamespaceNodeLease}}
	f.waitFor(lease, func() bool { return lease.Spec.RenewTime != nil && lease.OwnerReferences[0].UID == node.UID })
}

func leavesOtherNodesAlone(f fixture) {
	node, pod := f.node(nil), f.pod("a", nil)
	node.Annotations = nil
	f.create(node, pod)
	f.settle()
	f.unchanged(node)
	f.unchanged(pod)
}

func holdsNodesAndPods(f fixture) {
	held := func() map[string]string { return map[string]string{kubelet.NotReadyAnnotation: "true"} }
	node, pod, plugin := f.node(held()), f.pod("a", held()), f.pod("plugin", nil)
	plugin.Spec.HostNetwork = true
	f.create(node, pod, plugin)
	f.waitForReady(node, corev1.ConditionFalse)
	f.waitForReady(plugin, corev1.ConditionTrue)
	f.unchanged(pod)

	release := fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, kubelet.NotReadyAnnotation)
	f.patch(node, release)
	f.waitForReady(node, corev1.ConditionTrue)
	f.waitForReady(pod, corev1.ConditionFalse)
	f.patch(pod, release)
	f.waitForReady(pod, corev1.ConditionTrue)
}

func takesItsTime(f fixture) {
	node := f.node(map[string]string{kubelet.ReadyDelayAnnotation: "1s"})
	slow := f.pod("slow", map[string]string{kubelet.ReadyDelayAnnotation: "1h"})
	mistyped := f.pod("mistyped", map[string]string{kubelet.ReadyDelayAnnotation: "soon"})
	start := time.Now()
	f.create(node, slow, mistyped)
	f.waitForReady(mistyped, corev1.ConditionTrue)
	if took := time.Since(start); took < time.Second {
		f.Errorf("a pod ran after %s, before its node's delay was over", took)
	}
	f.unchanged(slow)
}

func removesTaintsOnce(f fixture) {
	node, agent := f.node(nil), f.pod("agent", map[string]string{kubelet.RemovesTaintAnnotation: "one, two"})
	kept := corev1.Taint{Key: "kept", Effect: corev1.TaintEffectNoSchedule}
	node.Labels = map[string]string{"team": "a"}
	node.Spec.Taints = []corev1.Taint{{Key: "one", Effect: corev1.TaintEffectNoExecute}, kept, {Key: "two", Effect: corev1.TaintEffectNoSchedule}}
	f.create(node, agent)
	f.waitFor(node, func() bool { return len(node.Spec.Taints) < 3 })
	if diff := cmp.Diff([]corev1.Taint{kept}, node.Spec.Taints); diff != "" || node.Labels["team"] != "a" {
		f.Errorf("labels %v, taints (-want +got):\n%s", node.Labels, diff)
	}

	f.patch(node, `{"spec":{"taints":[{"key":"one","effect":"NoExecute"}]}}`)
	f.patch(agent, `{"metadata":{"labels":{"look":"again"}}}`)
	f.settle()
	f.unchanged(node)
}

func stopsPods(f fixture) {
	slowly := func() map[string]string { return map[string]string{kubelet.StopDelayAnnotation: "1h"} }
	quick, slow, cutShort, job := f.pod("quick", nil), f.pod("slow", slowly()), f.pod("cut-short", slowly()), f.pod("job", nil)
	job.Finalizers = []string{"example.com/tracking"}
	f.create(f.node(nil))
	for pod, grace := range map[*corev1.Pod]int64{quick: 3600, slow: 3600, cutShort: 2, job: 3600} {
		f.create(pod)
		f.waitForReady(pod, corev1.ConditionTrue)
		f.must(f.client.Delete(f.Context(), pod, client.GracePeriodSeconds(grace)))
	}
	f.waitForGone(quick)
	f.waitForGone(cutShort)
	f.waitFor(job, func() bool { return job.Status.Phase == corev1.PodFailed && *job.DeletionGracePeriodSeconds == 0 })

	f.waitForReady(slow, corev1.ConditionTrue)
	f.must(f.client.Delete(f.Context(), slow, client.GracePeriodSeconds(1)))
	f.waitForGone(slow)
}

// A fixture makes one node, and pods bound to it, that are named after their test.
type fixture struct {
	*testing.T
	client client.Client
	name   string
}

func (f fixture) node(annotations map[string]string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: f.name, Annotations: annotations}}
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, kubelet.FakeNodeAnnotation, kubelet.FakeNodeValue)
	return node
}

func (f fixture) pod(name string, annotations map[string]string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: f.name + "-" + name, Namespace: metav1.NamespaceDefault, Annotations: annotations},
		Spec:       corev1.PodSpec{NodeName: f.name, Containers: []corev1.Container{{Name: "main", Image: "pause"}}},
	}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) create(objects ...client.Object) {
	f.Helper()
	for _, object := range objects {
		f.must(f.client.Create(f.Context(), object))
	}
}

func (f fixture) patch(object client.Object, patch string) {
	f.Helper()
	f.must(f.client.Patch(f.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (f fixture) read(object client.Object) error {
	return f.client.Get(f.Context(), client.ObjectKeyFromObject(object), object)
}

// settle waits for a later node and pod to be served, by when the kubelet has seen all earlier writes.
func (f fixture) settle() {
	f.Helper()
	f.name += "-marker"
	pod := f.pod("a", nil)
	f.create(f.node(nil), pod)
	f.waitForReady(pod, corev1.ConditionTrue)
}

func (f fixture) unchanged(object client.Object) {
	f.Helper()
	before := object.DeepCopyObject()
	f.must(f.read(object))
	if diff := cmp.Diff(before, object); diff != "" {
		f.Errorf("%s was written to (-before +after):\n%s", object.GetName(), diff)
	}
}

func (f fixture) waitFor(object client.Object, holds func() bool) {
	f.Helper()
	sandboxtest.Eventually(f, object.GetName(), func() error {
		if err := f.read(object); err != nil || holds() {
			return err
		}
		return fmt.Errorf("it is %+v", object)
	})
}

func (f fixture) waitForReady(object client.Object, want corev1.ConditionStatus) {
	f.Helper()
	f.waitFor(object, func() bool {
		switch o := object.(type) {
		case *corev1.Node:
			return slices.ContainsFunc(o.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady && c.Status == want })
		case *corev1.Pod:
			return slices.ContainsFunc(o.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == want })
		}
		return false
	})
}

func (f fixture) waitForGone(pod *corev1.Pod) {
	f.Helper()
	sandboxtest.Eventually(f, pod.Name+" to go", func() error {
		if err := f.read(pod); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("it is still there")
	})
}
