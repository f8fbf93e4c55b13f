package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/kubelet"
)

func TestASpreadWorkloadIsBoughtOnceAcrossARestart(t *testing.T) {
	c := newCluster(t)
	pool, web := newPool("default"), newDeployment("web", 8, "900m")
	pool.Spec.Template.Metadata.Annotations[kubelet.NotReadyAnnotation] = "true"
	web.Spec.Template.Spec.TopologySpreadConstraints = zoneSpread("web", corev1.NodeInclusionPolicyIgnore)
	tenon := c.startTenon("--batch-idle-duration=1s", "--batch-max-duration=10s")
	c.create(newNodeClass(), pool, web)
	for _, claim := range c.waitForClaims(4) {
		c.waitForCondition(claim, karpv1.ConditionRegistered)
	}

	// The new process plans all the pods again. The event on this one shows that it has.
	tenon.kill()
	c.create(newPod("too-large", "1000"))
	tenon.start()
	c.waitForEvent("FailedScheduling", "too-large", "the pod asks for 1k cpu")

	zones := map[string]string{}
	for _, node := range c.waitForNodes(4) {
		c.open(node)
		zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
	}
	perZone := map[string]int{}
	for _, pod := range c.waitForRunning("web", 8) {
		perZone[zones[pod.Spec.NodeName]]++
	}
	if diff := cmp.Diff(map[string]int{"test-zone-a": 2, "test-zone-b": 2, "test-zone-c": 2, "test-zone-d": 2}, perZone); diff != "" {
		t.Errorf("pods by zone (-want +got):\n%s", diff)
	}
	if claims := c.claimHistory().names(); len(claims) != 4 {
		t.Errorf("claims %v were made, want 4", claims)
	}
}

func TestPodsOverflowFromALimitedPoolToALighterOne(t *testing.T) {
	c := newCluster(t)
	first, second := newPool("first"), newPool("second")
	first.Spec.Weight = new(int32(10))
	first.Spec.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")}
	second.Spec.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")}
	c.startTenon("--batch-idle-duration=1s", "--batch-max-duration=10s")
	c.create(newNodeClass(), first, second)

	web := newDeployment("web", 1, "3")
	c.create(web)
	c.waitForRunning("web", 1)
	if pool := c.waitForClaims(1)[0].Labels[karpv1.LabelNodePool]; pool != first.Name {
		t.Errorf("the first claim is of pool %s, want the heavier one", pool)
	}

	c.scale(web, 3)
	c.waitForRunning("web", 2)
	c.waitForEvent("FailedScheduling", "", "would pass its limit of 4 cpu")
	if claims := c.claimHistory().names(); len(claims) != 2 {
		t.Errorf("claims %v were made, want one for each pool", claims)
	}
}

func TestATolerantDaemonSetBindsBeforeItsNodeOpens(t *testing.T) {
	c := newCluster(t)
	agent := newDaemon("agent", "500m")
	agent.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	c.startTenon()
	c.create(newNodeClass(), newPool("default"), agent, newDeployment("web", 12, "300m"))
	c.waitForRunning("web", 12)

	for _, pod := range c.waitForRunning("agent", len(c.nodes())) {
		bound := c.podHistory().of(pod.Name).where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })[0]
		if node, _ := c.nodeHistory().asOf(pod.Spec.NodeName, revisionOf(bound.object)); !nodeHasTaint(node, karpv1.TaintKeyUnregistered, "") {
			t.Errorf("node %s was open to other pods before %s was bound", node.Name, pod.Name)
		}
	}
}
