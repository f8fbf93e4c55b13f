package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/sandbox"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
)

// A cluster is one test's control plane and simulated kubelet. Its methods act as the administrator, read the API
// server directly, and fail the test on an error. The annotations in package kubelet steer nodes and pods.
type cluster struct {
	t       *testing.T
	sandbox *sandbox.Sandbox
	client  client.WithWatch

	nodeLog  *recording[*corev1.Node]
	claimLog *recording[*karpv1.NodeClaim]
	podLog   *recording[*corev1.Pod]
}

// newCluster makes the test parallel and gives it an empty cluster, in which Tenon does not yet run:
//
//	c := newCluster(t)
//	tenon := c.startTenon()
//	c.create(newNodeClass(), newPool("default"), newDeployment("web", 3, "1"))
//	c.waitForRunning("web", 3)
//	tenon.restart()
func newCluster(t *testing.T) *cluster {
	t.Helper()
	return newClusterWith(t, sandboxtest.Options{})
}

func newClusterWith(t *testing.T, options sandboxtest.Options) *cluster {
	t.Helper()
	t.Parallel()
	s := sandboxtest.Start(t, options)
	c := &cluster{t: t, sandbox: s, client: s.Client()}
	c.nodeLog = startRecording(c, &corev1.Node{}, &corev1.NodeList{})
	c.claimLog = startRecording(c, &karpv1.NodeClaim{}, &karpv1.NodeClaimList{})
	c.podLog = startRecording(c, &corev1.Pod{}, &corev1.PodList{})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("history:\n%s", c.timeline())
		}
	})
	return c
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// apply applies YAML documents, in the default namespace unless they name another.
func (c *cluster) apply(manifests string) {
	c.t.Helper()
	c.must(c.sandbox.Apply(c.t.Context(), manifests))
}

func (c *cluster) create(objects ...client.Object) {
	c.t.Helper()
	for _, object := range objects {
		c.must(c.client.Create(c.t.Context(), object))
	}
}

// delete asks for deletion and does not wait; see waitForGone.
func (c *cluster) delete(objects ...client.Object) {
	c.t.Helper()
	for _, object := range objects {
		c.must(c.client.Delete(c.t.Context(), object))
	}
}

// refresh reads an object again, in place.
func (c *cluster) refresh(object client.Object) {
	c.t.Helper()
	c.must(c.read(object))
}

func (c *cluster) read(object client.Object) error {
	return c.client.Get(c.t.Context(), client.ObjectKeyFromObject(object), object)
}

// update reads the object in place, calls change and writes it back, over again if another writer came between.
func (c *cluster) update(object client.Object, change func()) {
	c.t.Helper()
	for {
		c.refresh(object)
		change()
		if err := c.client.Update(c.t.Context(), object); !apierrors.IsConflict(err) {
			c.must(err)
			return
		}
	}
}

func (c *cluster) scale(deployment *appsv1.Deployment, replicas int32) {
	c.t.Helper()
	c.update(deployment, func() { deployment.Spec.Replicas = &replicas })
}

func (c *cluster) nodes() []*corev1.Node {
	c.t.Helper()
	return listOf[*corev1.Node](c, &corev1.NodeList{})
}

func (c *cluster) claims() []*karpv1.NodeClaim {
	c.t.Helper()
	return listOf[*karpv1.NodeClaim](c, &karpv1.NodeClaimList{})
}

// pods returns the pods labelled app=<app>, as the builders label them, or all pods if app is "".
func (c *cluster) pods(app string) []*corev1.Pod {
	c.t.Helper()
	if app == "" {
		return listOf[*corev1.Pod](c, &corev1.PodList{})
	}
	return listOf[*corev1.Pod](c, &corev1.PodList{}, client.MatchingLabels{appLabel: app})
}

func listOf[T client.Object](c *cluster, list client.ObjectList, options ...client.ListOption) []T {
	c.t.Helper()
	c.must(c.client.List(c.t.Context(), list, options...))
	items, err := meta.ExtractList(list)
	c.must(err)
	objects := make([]T, len(items))
	for i, item := range items {
		objects[i] = item.(T)
	}
	return objects
}

// events returns the events with a reason, about the object with a name. "" matches any.
func (c *cluster) events(reason, about string) []*corev1.Event {
	c.t.Helper()
	var found []*corev1.Event
	for _, event := range listOf[*corev1.Event](c, &corev1.EventList{}) {
		if (reason == "" || event.Reason == reason) && (about == "" || event.InvolvedObject.Name == about) {
			found = append(found, event)
		}
	}
	return found
}

// eventually waits until check returns nil.
func (c *cluster) eventually(what string, check func() error) {
	c.t.Helper()
	sandboxtest.Eventually(c.t, what, func() error {
		c.t.Helper()
		if c.t.Failed() {
			c.t.Fatalf("gave up waiting for %s, since the test has failed", what)
		}
		if c.sandbox != nil {
			c.must(c.sandbox.Err())
		}
		return check()
	})
}

// waitFor reads the object in place until holds returns true.
func (c *cluster) waitFor(object client.Object, what string, holds func() bool) {
	c.t.Helper()
	c.eventually(what, func() error {
		if err := c.read(object); err != nil || holds() {
			return err
		}
		return fmt.Errorf("%s is: %s", object.GetName(), summarize(object))
	})
}

// waitForCondition waits until a condition of the claim is True.
func (c *cluster) waitForCondition(claim *karpv1.NodeClaim, condition string) {
	c.t.Helper()
	c.waitFor(claim, condition, func() bool { return meta.IsStatusConditionTrue(claim.Status.Conditions, condition) })
}

func (c *cluster) waitForGone(objects ...client.Object) {
	c.t.Helper()
	for _, object := range objects {
		c.eventually(object.GetName()+" to go", func() error {
			if err := c.read(object); err != nil {
				return client.IgnoreNotFound(err)
			}
			return fmt.Errorf("it is: %s", summarize(object))
		})
	}
}

// waitForNodes waits until there are exactly n Nodes.
func (c *cluster) waitForNodes(n int) []*corev1.Node {
	c.t.Helper()
	return waitForExactly(c, n, "Nodes", c.nodes)
}

// waitForClaims waits until there are exactly n NodeClaims.
func (c *cluster) waitForClaims(n int) []*karpv1.NodeClaim {
	c.t.Helper()
	return waitForExactly(c, n, "NodeClaims", c.claims)
}

// waitForRunning waits until exactly n of an app's pods are Running and not being deleted.
func (c *cluster) waitForRunning(app string, n int) []*corev1.Pod {
	c.t.Helper()
	return waitForExactly(c, n, "Running pods of "+app, func() (running []*corev1.Pod) {
		for _, pod := range c.pods(app) {
			if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
				running = append(running, pod)
			}
		}
		return running
	})
}

func waitForExactly[T any](c *cluster, n int, what string, list func() []T) (items []T) {
	c.t.Helper()
	c.eventually(fmt.Sprint(n, " ", what), func() error {
		if items = list(); len(items) != n {
			return fmt.Errorf("there are %d", len(items))
		}
		return nil
	})
	return items
}

// waitForEvent waits for one of events(reason, about) whose message contains text.
func (c *cluster) waitForEvent(reason, about, text string) (found *corev1.Event) {
	c.t.Helper()
	c.eventually(fmt.Sprintf("an event %q about %q that says %q", reason, about, text), func() error {
		var seen []string
		for _, event := range c.events("", about) {
			if (reason == "" || event.Reason == reason) && strings.Contains(event.Message, text) {
				found = event
				return nil
			}
			seen = append(seen, event.Reason+": "+event.Message)
		}
		return fmt.Errorf("there are only %q", seen)
	})
	return found
}

func (c *cluster) waitForPods(n int, what string, holds func(*corev1.Pod) bool) []*corev1.Pod {
	c.t.Helper()
	return waitForExactly(c, n, "pods "+what, func() []*corev1.Pod {
		return slices.DeleteFunc(c.pods(""), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || !holds(pod) })
	})
}

func (c *cluster) waitForReason(object client.Object, conditions *[]metav1.Condition, conditionType, reason string) (found *metav1.Condition) {
	c.t.Helper()
	c.waitFor(object, conditionType+" to be "+reason, func() bool {
		found = meta.FindStatusCondition(*conditions, conditionType)
		return found != nil && found.Reason == reason
	})
	return found
}

func (c *cluster) removeTaint(node *corev1.Node, key string) {
	c.t.Helper()
	c.update(node, func() {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	})
}

func (c *cluster) instanceRecords() []*corev1.ConfigMap {
	c.t.Helper()
	return listOf[*corev1.ConfigMap](c, &corev1.ConfigMapList{}, client.InNamespace(sim.Namespace), client.HasLabels{"sim.tenon.sh/node"})
}

// joinByHand creates the Node of the only instance, for a test that times the join itself.
func (c *cluster) joinByHand() *corev1.Node {
	c.t.Helper()
	var record struct{ Node *corev1.Node }
	c.must(json.Unmarshal([]byte(waitForExactly(c, 1, "instances", c.instanceRecords)[0].Data["instance.json"]), &record))
	c.create(record.Node)
	return record.Node
}
