package e2e

import (
	"fmt"
	"slices"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/taint"
)

// newTightPool returns a pool of one type with 3.9 CPUs, whose nodes stay NotReady until they are opened.
func newTightPool() *karpv1.NodePool {
	pool := newPool("default")
	pool.Spec.Template.Metadata.Annotations[kubelet.NotReadyAnnotation] = "true"
	pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements,
		karpv1.Requirement{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"c-4x-amd64-linux"}})
	return pool
}

// startTenonOn starts the controller once all the pods are pending, so that they make one plan.
func (c *cluster) startTenonOn(pods int, flags ...string) *tenonProcess {
	c.t.Helper()
	c.waitForPods(pods, "to be found unschedulable", func(pod *corev1.Pod) bool { return len(pod.Status.Conditions) > 0 })
	return c.startTenon(flags...)
}

func passesOf(pod *corev1.Pod) []string {
	_, claims := taint.SplitPasses(pod.Spec.Tolerations)
	return claims
}

func hasPass(pod *corev1.Pod) bool { return len(passesOf(pod)) > 0 }

func (c *cluster) waitForRegistered(n int) (nodes []*corev1.Node) {
	c.t.Helper()
	for _, claim := range c.waitForClaims(n) {
		c.waitForCondition(claim, karpv1.ConditionRegistered)
		node := &corev1.Node{}
		node.Name = claim.Status.NodeName
		c.refresh(node)
		nodes = append(nodes, node)
	}
	return nodes
}

func (c *cluster) open(nodes ...*corev1.Node) {
	c.t.Helper()
	for _, node := range nodes {
		c.update(node, func() { delete(node.Annotations, kubelet.NotReadyAnnotation) })
	}
}

func (c *cluster) waitForReservation(node *corev1.Node, want bool) {
	c.t.Helper()
	c.waitFor(node, fmt.Sprint("the reservation taint to be there: ", want), func() bool { return taint.IsReserved(node.Spec.Taints) == want })
}

func (c *cluster) wantNeverReserved() {
	c.t.Helper()
	if names := c.nodeHistory().where(func(node *corev1.Node) bool { return taint.IsReserved(node.Spec.Taints) }).names(); len(names) > 0 {
		c.t.Errorf("%v were reserved", names)
	}
}

// Each node holds one large pod, two small ones and the agent. Left to itself,
// kube-scheduler fills the first with small pods and strands the others.
func TestATightPlanLandsAsItsNodesOpenOneByOne(t *testing.T) {
	c := newCluster(t)
	small := newDeployment("small", 6, "600m")
	small.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "slow", Operator: "Exists", Effect: "NoExecute", TolerationSeconds: new(int64(7))}}
	c.create(newNodeClass(), newTightPool(), newDaemon("security", "700m"), newDeployment("large", 3, "1900m"), small, newPod("ownerless", "10m"))
	tenon := c.startTenonOn(10)
	nodes := c.waitForRegistered(3)
	c.waitForPods(9, "with a pass", hasPass)

	// A stale writer erases the taint, and the controller dies while an owner replaces its pods.
	c.update(nodes[0], func() { nodes[0].Spec.Taints = taint.ClearReserved(nodes[0].Spec.Taints) })
	c.waitForReservation(nodes[0], true)
	tenon.kill()
	for _, pod := range c.pods("small")[:4] {
		c.delete(pod)
		c.waitForGone(pod)
	}
	tenon.start()
	c.waitForPods(9, "with a pass", hasPass)

	landed := func(pod *corev1.Pod) bool { return hasPass(pod) && pod.Status.Phase == corev1.PodRunning }
	c.open(nodes[0])
	c.waitForPods(3, "on the first node", landed)
	// A pod that was in no plan gets spare room at once; the agent's room is still kept from the others.
	c.create(newDeployment("late", 1, "20m"))
	late := c.waitForRunning("late", 1)[0]
	c.refresh(nodes[0])
	if late.Spec.NodeName != nodes[0].Name || !taint.IsReserved(nodes[0].Spec.Taints) {
		t.Errorf("the late pod is on %s, and the first node has %v", late.Spec.NodeName, nodes[0].Spec.Taints)
	}
	c.open(nodes[1:]...)
	claimOf := map[string]string{}
	for _, claim := range c.claims() {
		claimOf[claim.Status.NodeName] = claim.Name
	}
	for _, pod := range c.waitForPods(10, "on their nodes", landed) {
		if passes := passesOf(pod); len(passes) != 1 || passes[0] != claimOf[pod.Spec.NodeName] {
			t.Errorf("%s has passes for %v and runs on %s", pod.Name, passes, pod.Spec.NodeName)
		}
		if own := pod.Spec.Tolerations[0]; pod.Labels[appLabel] == "small" && *own.TolerationSeconds != 7 {
			t.Errorf("%s's own toleration became %v", pod.Name, own)
		}
	}
	c.waitForRunning("security", 3)
	if hasPass(c.waitForRunning("ownerless", 1)[0]) {
		t.Error("a pod with no owner was patched")
	}
	c.wantClaimsEver(3)
	for _, node := range nodes {
		opened := c.nodeHistory().of(node.Name).where(func(n *corev1.Node) bool { return !taint.IsUnregistered(n.Spec.Taints) })[0]
		if !taint.IsReserved(opened.object.Spec.Taints) {
			t.Errorf("%s was registered in a write that did not reserve it", node.Name)
		}
	}

	// A stale writer revives the taint.
	c.update(nodes[0], func() { nodes[0].Spec.Taints = taint.MarkReserved(nodes[0].Spec.Taints, claimOf[nodes[0].Name]) })
	c.waitForReservation(nodes[0], false)
}

func TestANodeWhoseStartNeedsAnIntolerantAgentIsNotReserved(t *testing.T) {
	c := newCluster(t)
	pool := newTightPool()
	pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{{Key: "example.com/network", Effect: corev1.TaintEffectNoSchedule}}
	c.create(newNodeClass(), pool, newAgent("cni", "example.com/network"), newDeployment("large", 2, "2500m"), newDeployment("small", 2, "100m"))
	c.startTenonOn(4)
	c.waitForEvent("ReservationSkipped", pool.Name, "DaemonSet default/cni; add {key: tenon.sh/reserved, operator: Exists}")
	c.open(c.waitForRegistered(2)...)
	c.waitForRunning("large", 2)
	c.waitForRunning("small", 2)
	c.wantNeverReserved()
}

func zoneSpread(app string, policy corev1.NodeInclusionPolicy) []corev1.TopologySpreadConstraint {
	return []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: appSelector(app), NodeTaintsPolicy: &policy,
	}}
}

func TestASpreadThatHonoursTaintsIsNotReservedFor(t *testing.T) {
	c := newCluster(t)
	web := newDeployment("web", 4, "3")
	web.Spec.Template.Spec.TopologySpreadConstraints = zoneSpread("web", corev1.NodeInclusionPolicyHonor)
	c.create(newNodeClass(), newTightPool(), web)
	c.startTenonOn(4)
	c.open(c.waitForRegistered(4)...)
	if slices.ContainsFunc(c.waitForRunning("web", 4), hasPass) {
		t.Error("a pod was patched")
	}
	c.wantNeverReserved()
}

func TestAReservationThatASlowZoneStallsIsLifted(t *testing.T) {
	c := newCluster(t)
	web := newDeployment("web", 8, "1500m")
	web.Spec.Template.Spec.TopologySpreadConstraints = zoneSpread("web", corev1.NodeInclusionPolicyIgnore)
	c.create(newNodeClass(), newTightPool(), newDaemon("security", "100m"), web)
	c.startTenonOn(8, "--reservation-timeout=50s")
	nodes := c.waitForRegistered(4)
	c.open(nodes[1:]...)

	c.waitForEvent("ReservationLifted", "", "no planned pod has landed for 10s")
	c.waitForRunning("security", 3)
	c.waitForRunning("web", 3) // The skew holds.
	c.open(nodes[0])
	c.waitForRunning("web", 8)
	c.wantClaimsEver(4)
}

func TestPodsRunUnreservedWhenAWebhookRefusesThePatch(t *testing.T) {
	c := newCluster(t)
	c.admit(admissionregistrationv1.Update, "pods", func(admission.Request) admission.Response { return admission.Denied("pods are frozen") })
	c.create(newNodeClass(), newTightPool(), newDeployment("large", 2, "2500m"), newDeployment("small", 2, "100m"))
	c.startTenonOn(4)
	c.waitForEvent("ReservationLifted", "", "pods are frozen")
	c.open(c.waitForRegistered(2)...)
	c.waitForRunning("large", 2)
	c.waitForRunning("small", 2)
}

func TestEvictedPodsSuccessorsLandOnTheNodesBoughtForThem(t *testing.T) {
	c := newCluster(t)
	old := newNode("old")
	old.Status.Capacity = corev1.ResourceList{"cpu": resource.MustParse("8"), "pods": resource.MustParse("20")}
	old.Status.Allocatable = old.Status.Capacity
	old.Finalizers = []string{"example.com/drain"}
	c.create(old, newNodeClass(), newTightPool(), newDeployment("large", 2, "2500m"), newDeployment("small", 2, "1300m"))
	pods := slices.Concat(c.waitForRunning("large", 2), c.waitForRunning("small", 2))
	c.startTenon()

	c.update(old, func() { old.Spec.Unschedulable = true })
	c.delete(old)
	nodes := c.waitForRegistered(2)
	c.open(nodes...)
	for _, claim := range c.claims() {
		c.waitForCondition(claim, karpv1.ConditionInitialized)
	}
	for _, pod := range slices.Backward(pods) { // smallest first, the order that would strand a large one
		c.delete(pod)
	}
	c.waitForPods(4, "on the new nodes", func(pod *corev1.Pod) bool { return hasPass(pod) && pod.Status.Phase == corev1.PodRunning })
	c.wantClaimsEver(2)
}
