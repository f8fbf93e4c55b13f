package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/kubelet"
)

func TestAPlanLandsThroughKillsAndARestartOfTheAPIServer(t *testing.T) {
	c := newCluster(t)
	pool := newTightPool()
	pool.Spec.Template.Metadata.Annotations = map[string]string{kubelet.ReadyDelayAnnotation: "1s-6s"}
	c.create(newNodeClass(), pool, newDaemon("security", "500m"), newDeployment("large", 4, "2"), newDeployment("small", 8, "650m"))
	tenon := c.startTenonOn(12)
	claims := c.waitForClaims(4)
	tenon.restart()
	c.waitForCondition(claims[0], karpv1.ConditionLaunched)
	tenon.restartAPIServer(func() { c.waitForRegistered(4) })
	tenon.restart()

	c.waitForPods(16, "running", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	for _, node := range c.waitForNodes(4) {
		c.waitFor(node, "no taint to be left", func() bool { return len(node.Spec.Taints) == 0 })
	}
	if claims, instances := len(c.claims()), len(c.instanceRecords()); claims != 4 || instances != 4 {
		t.Errorf("%d claims and %d instances, want 4 of each", claims, instances)
	}
}
