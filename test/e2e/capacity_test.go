package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/cloud/supply"
	"tenon.sh/tenon/internal/kubelet"
)

func TestASoldOutPoolIsTriedOnceAndAFailingClaimHoldsUpNoOther(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	soldOut := newPool("sold-out")
	soldOut.Spec.Weight = new(int32(50))
	soldOut.Spec.Template.Spec.Requirements[0].Values = []string{karpv1.CapacityTypeSpot}
	soldOut.Spec.Template.Metadata.Annotations[sim.AnnotationNoCapacityFor] = karpv1.CapacityTypeSpot
	failing := newHandMadeClaim("failing", map[string]string{sim.AnnotationLaunchError: "throttled"})
	failing.Spec.Taints = []corev1.Taint{{Key: "kept", Effect: corev1.TaintEffectNoSchedule}}
	next := newPool("next")
	c.create(newNodeClass(), failing, soldOut, next)
	for _, pool := range []*karpv1.NodePool{soldOut, next} {
		c.waitForReason(pool, &pool.Status.Conditions, karpv1.ConditionReady, karpv1.ConditionReady)
	}

	c.create(newPod("app", "1"))
	c.waitForRunning("app", 1)
	c.waitForEvent("InsufficientCapacityError", "", "/spot")
	c.wantClaimsEver(3)
	c.create(newPod("later", "12"))
	c.waitForRunning("later", 1)
	c.wantClaimsEver(4)
}

func TestANodeThatIsSmallerThanPredictedIsLaunchedOnce(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	class, pool := newNodeClass(), newPool("default")
	pool.Spec.Disruption.ConsolidateAfter = "0s"
	pool.Spec.Template.Metadata.Annotations[sim.AnnotationHiddenEviction] = "5%"
	needing := func(name string) *corev1.Pod {
		pod := newPod(name, "1")
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = resource.MustParse("62Gi")
		return pod
	}
	first := needing("first")
	c.create(class, pool, first)
	c.waitForRunning(first.Name, 1)
	c.waitForEvent("AllocatableBelowPrediction", class.Name, "evictionHard[memory.available]")
	c.waitFor(class, "the correction to be stored", func() bool { return class.Annotations[supply.AnnotationLearned] != "" })
	c.wantClaimsEver(2)

	c.delete(first)
	c.waitForClaims(0)
	tenon.restart()
	c.create(needing("second"))
	c.waitForRunning("second", 1)
	c.wantClaimsEver(3)
}

func TestEveryNodeRunsItsDaemonSetOrIsReplaced(t *testing.T) {
	c := newCluster(t)
	pool := newTightPool()
	delete(pool.Spec.Template.Metadata.Annotations, kubelet.NotReadyAnnotation)
	c.create(newNodeClass(), pool, newDaemon("shipper", "1"), newDeployment("web", 40, "500m"))
	c.startTenonOn(40)
	c.waitForRunning("web", 40)
	c.waitForRunning("shipper", 8)
	c.wantClaimsEver(8)

	first := c.claims()[0]
	c.create(newDaemon("latecomer", "1"))
	c.waitForEvent("DaemonSetPodStarved", first.Status.NodeName, "has no room (cpu) for the DaemonSet pod default/latecomer-")
	c.waitForGone(first)
	c.eventually("every node to run the latecomer", func() error {
		running := slices.DeleteFunc(c.pods("latecomer"), func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
		if nodes := len(c.nodes()); len(running) != nodes {
			return fmt.Errorf("it runs on %d of %d", len(running), nodes)
		}
		return nil
	})
	c.waitForRunning("web", 40)
}
