package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/sandbox"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
	"tenon.sh/tenon/internal/taint"
)

// A relay is one cluster, on Karpenter's own CRDs, that the two controllers take turns at.
type relay struct {
	*testing.T
	trial
	box     *sandbox.Sandbox
	running *controller
}

func TestHandover(t *testing.T) {
	r := newRelay(t)
	r.must(r.scenario.applyApps(t.Context(), r.box.Client()))
	built := r.settle()

	// A launch shows that a controller has read the cluster and is at work.
	r.handTo("tenon")
	r.addPool("by-tenon", "", 1)
	grown := r.settle()
	r.wantKept(built, grown)

	r.handTo("karpenter")
	r.addPool("by-karpenter", "", 1)
	r.wantKept(grown, r.settle())

	r.handTo("tenon")
	r.leaveInTheMiddle()
}

// leaveInTheMiddle hands back one node each that is reserved, in a move, and being drained.
func (r *relay) leaveInTheMiddle() {
	r.addPool("moving", "", 1)
	r.addPool("draining", "", 1)
	r.settle()
	unready := fmt.Sprintf("%s: 'true'", kubelet.NotReadyAnnotation)
	r.addPool("reserved", unready, 2)
	r.addPool("moving", unready, 1)
	guarded := &corev1.PodList{}
	r.must(r.box.Client().List(r.Context(), guarded, client.MatchingLabels{"app": "draining-0"}))
	r.must(patch(r.Context(), r.box.Client(), &guarded.Items[0], `{"metadata":{"annotations":{"karpenter.sh/do-not-disrupt":"true"}}}`))
	r.must(r.box.Client().DeleteAllOf(r.Context(), &karpv1.NodeClaim{}, client.MatchingLabels{karpv1.LabelNodePool: "draining"}))
	for pool, marked := range map[string]func([]corev1.Taint) bool{"reserved": taint.IsReserved, "moving": taint.IsLeaving, "draining": taint.IsLeaving} {
		sandboxtest.Eventually(r, "a taint in the pool "+pool, func() error {
			if !slices.ContainsFunc(r.nodes(), func(n corev1.Node) bool { return n.Labels[karpv1.LabelNodePool] == pool && marked(n.Spec.Taints) }) {
				return errors.New("no node has it")
			}
			return nil
		})
	}

	// A simulated machine boots only while Tenon runs, unlike a real one.
	sandboxtest.Eventually(r, "every claim to have its Node", func() error {
		var claims karpv1.NodeClaimList
		if r.must(r.box.Client().List(r.Context(), &claims)); slices.ContainsFunc(claims.Items, func(c karpv1.NodeClaim) bool { return c.Status.NodeName == "" }) {
			return errors.New("some have none")
		}
		return nil
	})

	r.handTo("karpenter")
	r.must(patch(r.Context(), r.box.Client(), &guarded.Items[0], `{"metadata":{"annotations":null}}`))
	r.settle()
}

func newRelay(t *testing.T) *relay {
	r, scratch := &relay{T: t}, t.TempDir()
	scenarios, err := loadScenarios(settings{workloads: "web-60", seed: 1}, scratch)
	r.must(err)
	r.scenario = scenarios[0]
	for _, pool := range r.scenario.pools {
		pool.Spec.Disruption.ConsolidateAfter = karpv1.Never
	}
	both, err := chooseContenders("tenon,karpenter")
	r.must(err)
	r.programs, err = build(t.Context(), both, "", scratch)
	r.must(err)
	r.box = sandboxtest.Start(t, sandboxtest.Options{})
	r.handTo("karpenter")
	r.must(r.setUp(t.Context(), r.box.Client(), r.running))
	return r
}

func (r *relay) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// handTo kills whichever runs, and does what docs/migrating.md says.
func (r *relay) handTo(name string) {
	if r.running != nil {
		r.running.Kill()
	}
	if r.contender.name == "tenon" {
		out, err := exec.Command(r.programs.tenon, "leave", "--kubeconfig", r.box.AdminKubeconfig()).CombinedOutput()
		r.Logf("%s", out)
		r.must(err)
	}
	chosen, err := chooseContenders(name)
	r.must(err)
	r.contender, r.logPath = chosen[0], filepath.Join(r.TempDir(), name+".log")
	r.running, err = r.startController(r.Context(), r.box)
	r.must(err)
	process, log := r.running, r.logPath
	r.Cleanup(func() {
		if process.Kill(); r.Failed() {
			r.Logf("%s's log ends:\n%s", name, sandbox.LogTail(log, 20))
		}
	})
	r.must(await(r.Context(), name, func() error { return sandbox.ProbeReady(r.Context(), process.probePort) }))
}

// addPool applies a pool, with so many Deployments that each need a node of it.
func (r *relay) addPool(name, annotations string, deployments int) {
	text := fmt.Sprintf(`
{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {disruption: {consolidateAfter: Never, budgets: [{nodes: 100%%}]}, template: {
  metadata: {annotations: {%s}},
  spec: {nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default},
    requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c6a.xlarge]}]}}}}`, name, annotations)
	for i := range deployments {
		text += fmt.Sprintf(`
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s-%[2]d}, spec: {selector: {matchLabels: {app: %[1]s-%[2]d}}, template: {
  metadata: {labels: {app: %[1]s-%[2]d}},
  spec: {nodeSelector: {karpenter.sh/nodepool: %[1]s}, containers: [{name: c, image: pause, resources: {requests: {cpu: 2%[2]d00m}}}]}}}}`, name, i)
	}
	r.must(r.box.Apply(r.Context(), text))
}

func (r *relay) nodes() []corev1.Node {
	var nodes corev1.NodeList
	r.must(r.box.Client().List(r.Context(), &nodes))
	return nodes.Items
}

// settle lets every node turn Ready, and waits until each is open and staying and each pod runs. It returns their names and UIDs.
func (r *relay) settle() (objects sets.Set[string]) {
	r.Helper()
	sandboxtest.Eventually(r, "the cluster to settle", func() error {
		var pods corev1.PodList
		var claims karpv1.NodeClaimList
		var apps appsv1.DeploymentList
		for _, list := range []client.ObjectList{&apps, &pods, &claims} {
			r.must(r.box.Client().List(r.Context(), list))
		}
		objects = sets.New[string]()
		var amiss []string
		see := func(object client.Object, settled bool) {
			if objects.Insert(object.GetName() + " " + string(object.GetUID())); !settled || object.GetDeletionTimestamp() != nil {
				amiss = append(amiss, object.GetName())
			}
		}
		for _, node := range r.nodes() {
			if see(&node, len(node.Spec.Taints) == 0); node.Annotations[kubelet.NotReadyAnnotation] != "" {
				_ = patch(r.Context(), r.box.Client(), &node, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, kubelet.NotReadyAnnotation)) // The next poll tries again.
			}
		}
		for _, claim := range claims.Items {
			conditions := lifecycle.ClaimConditions(&claim)
			see(&claim, conditions.IsTrue(karpv1.ConditionInitialized) && !conditions.IsTrue(karpv1.ConditionDrifted))
		}
		for _, app := range apps.Items {
			see(&app, app.Status.ReadyReplicas == *app.Spec.Replicas)
		}
		for _, pod := range pods.Items {
			// A DaemonSet's pod may never find room on a node that Karpenter filled.
			see(&pod, pod.Status.Phase == corev1.PodRunning || ingest.DaemonNode(&pod) != "")
		}
		if len(amiss) > 0 {
			return fmt.Errorf("these have not: %s", strings.Join(amiss, ", "))
		}
		return nil
	})
	return objects
}

func (r *relay) wantKept(before, after sets.Set[string]) {
	r.Helper()
	r.Logf("%s was handed %d objects, and has %d", r.contender.title, len(before), len(after))
	if diff := cmp.Diff([]string{}, sets.List(before.Difference(after))); diff != "" {
		r.Fatalf("%s has replaced nodes or evicted pods:\n%s", r.contender.title, diff)
	}
}
