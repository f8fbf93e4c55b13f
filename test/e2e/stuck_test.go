package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

const storageAgent = "efs.csi.aws.com/agent-not-ready"

// joinWith makes a pool's nodes come with a taint that its spec does not list.
func joinWith(pool *karpv1.NodePool, taint string) {
	pool.Spec.Template.Metadata.Annotations[sim.AnnotationJoinTaints] = karpv1.TaintKeyUnregistered + ":NoExecute," + taint
}

func TestAnUndeclaredTaintBuysNoSecondNode(t *testing.T) {
	c := newCluster(t)
	c.startTenon("--startup-taint-prefix=agents.example.com/")
	c.create(newNodeClass())
	keys := map[string]string{
		"known": "node.cilium.io/agent-not-ready", "unknown": "example.com/warming-up",
		"prefixed": "agents.example.com/loading", "other-effect": "example.com/network",
	}
	for name, key := range keys {
		pool := newPool(name)
		pod := dedicate(pool)
		joinWith(pool, key+":NoSchedule")
		if name == "other-effect" {
			pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoExecute}}
		}
		c.create(pool, pod)
	}
	nodes := c.waitForRegistered(len(keys))
	for _, name := range []string{"known", "unknown", "other-effect"} {
		c.waitForEvent(lifecycle.ReasonUndeclaredTaint, name, "spec.template.spec.startupTaints: - {key: "+keys[name]+", effect: NoSchedule}")
	}
	c.waitForPlanning()

	for _, node := range nodes {
		name := node.Labels[karpv1.LabelNodePool]
		c.removeTaint(node, keys[name])
		c.waitForRunning(name, 1)
	}
	c.wantClaimsEver(len(keys))
	if got := len(c.events(lifecycle.ReasonUndeclaredTaint, "")); got != 3 {
		t.Errorf("%d events, want one for each taint that nothing declares", got)
	}
}

func TestANodeWhoseAgentFailsIsReplacedAtItsPoolsDeadline(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	pool := newPool("default")
	pool.Annotations = map[string]string{model.AnnotationInitializationTimeout: "15s"}
	pool.Spec.Template.Spec.ExpireAfter = karpv1.Never
	pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{{Key: storageAgent, Effect: corev1.TaintEffectNoExecute}}
	c.create(newNodeClass(), pool, newPod("app", "1"))
	broken, first := c.waitForRegistered(1)[0], c.claims()[0]
	agent := newAgent("storage", storageAgent)
	agent.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpNotIn, Values: []string{broken.Name}}},
		}}},
	}}
	c.create(agent)
	tenon.restart()

	c.waitForEvent(model.ReasonInitializationTimeout, first.Name, storageAgent)
	c.waitForRunning("app", 1)
	c.waitForGone(first, broken)
	c.wantClaimsEver(2)
}

func TestAPoolWhoseNodesAllFailBacksOffAndTheNextTakesItsPods(t *testing.T) {
	for name, spoil := range map[string]func(*karpv1.NodePool){
		"a startup taint stays": func(pool *karpv1.NodePool) {
			pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{{Key: storageAgent, Effect: corev1.TaintEffectNoExecute}}
		},
		"something taints every node": func(pool *karpv1.NodePool) { joinWith(pool, storageAgent+"-for-good:NoSchedule") },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			tenon := c.startTenon("--undeclared-taint-grace=3s")
			failing := newPool("failing")
			failing.Spec.Weight, failing.Annotations = new(int32(50)), map[string]string{model.AnnotationInitializationTimeout: "3s"}
			spoil(failing)
			// A Deployment, since Kubernetes may evict a pod that binds just as the unregistered taint goes.
			c.create(newNodeClass(), failing, newDeployment("app", 1, "1"))
			c.waitForEvent(lifecycle.ConditionBackingOff, failing.Name, storageAgent)
			c.waitForEvent("FailedScheduling", c.pods("app")[0].Name, "NodePool failing launches nothing until")

			tenon.restart()
			c.create(newPool("sound"))
			c.waitForRunning("app", 1)
			if claim := c.waitForClaims(1)[0]; claim.Labels[karpv1.LabelNodePool] != "sound" {
				t.Errorf("%s is left", claim.Name)
			}
			c.wantClaimsEver(3)
		})
	}
}

func TestAStuckNodeThatRunsPodsGoesOnlyThroughBudgets(t *testing.T) {
	c := newCluster(t)
	c.startTenon("--initialization-timeout=8s")
	pool := newPool("default")
	pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "0"}}
	pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{{Key: storageAgent, Effect: corev1.TaintEffectNoSchedule}}
	app := newDeployment("app", 1, "1")
	app.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: storageAgent, Operator: corev1.TolerationOpExists}}
	app.Spec.Template.Annotations[kubelet.StopDelayAnnotation] = "0s"
	c.create(newNodeClass(), pool, app)
	pod, claim := c.waitForRunning("app", 1)[0], c.claims()[0]

	c.waitForEvent("DisruptionBlocked", claim.Name, "the budgets of NodePool default")
	c.refresh(pod)
	if pod.DeletionTimestamp != nil {
		t.Fatal("the pod was evicted against the budget")
	}
	c.update(pool, func() { pool.Spec.Disruption.Budgets[0].Nodes, pool.Spec.Template.Spec.StartupTaints = "1", nil })
	c.waitForGone(claim, pod)
	c.waitForRunning("app", 1)
	c.wantClaimsEver(2)
}
