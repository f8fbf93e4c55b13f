package e2e

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tenon.sh/tenon/deploy"
	"tenon.sh/tenon/internal/kubelet"
)

// The other tests rest on this: with no Tenon at all, Kubernetes treats a simulated node as it would a real one.
func TestSandboxNodeBehavesLikeARealOne(t *testing.T) {
	c := newCluster(t)
	const startupKey = "example.com/agent-not-ready"

	// Kubernetes adds not-ready:NoExecute only while some other node is Ready.
	bystander := newNode("bystander")
	bystander.Spec.Unschedulable = true
	node := newNode("worker")
	node.Annotations[kubelet.NotReadyAnnotation] = "true"
	node.Spec.Taints = []corev1.Taint{{Key: startupKey, Effect: corev1.TaintEffectNoSchedule}}
	web := newDeployment("web", 3, "1")
	c.create(newNodeClass(), newPool("default"), bystander, node, newAgent("agent", startupKey), web)
	c.waitFor(node, "not-ready:NoExecute", func() bool {
		return nodeHasTaint(node, corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute)
	})

	c.update(node, func() { delete(node.Annotations, kubelet.NotReadyAnnotation) })
	pods := c.waitForRunning("web", 3)
	nodes, podVersions := c.nodeHistory(), c.podHistory()
	if diff := cmp.Diff([]string{"bystander", "worker"}, nodes.names()); diff != "" {
		t.Errorf("nodes in the history (-want +got):\n%s", diff)
	}
	for _, pod := range pods {
		bound := podVersions.of(pod.Name).where(func(p *corev1.Pod) bool { return p.Spec.NodeName != "" })[0]
		// not-ready:NoExecute may linger, but pods tolerate it by default.
		then, _ := nodes.asOf("worker", bound.revision)
		if nodeHasTaint(then, startupKey, "") || nodeHasTaint(then, corev1.TaintNodeNotReady, corev1.TaintEffectNoSchedule) {
			t.Errorf("%s was bound while the node had the taints %v", pod.Name, then.Spec.Taints)
		}
	}

	c.must(c.sandbox.RestartAPIServer(t.Context()))
	c.scale(web, 0)
	c.waitForGone(pods[0], pods[1], pods[2])
}

// The sandbox turns leader election off, so no other test shows that the shipped role allows it.
func TestShippedRoleAllowsLeaderElection(t *testing.T) {
	c := newCluster(t)
	c.startTenon("--disable-leader-election=false")
	c.create(newNodeClass(), newPool("default"), newPod("web", "1"))
	c.waitForRunning("web", 1)

	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: deploy.Namespace, Name: "karpenter-leader-election"}}
	c.waitFor(lease, "a renewal", func() bool { return lease.Spec.RenewTime.Sub(lease.Spec.AcquireTime.Time) > time.Second })
}
