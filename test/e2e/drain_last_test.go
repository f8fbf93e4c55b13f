package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/lifecycle"
)

func TestAShipperIsStoppedLastAndOnce(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	m := c.occupiedMachines(newPool("default"), 1)[0]
	c.update(m.pod, func() { m.pod.Annotations = map[string]string{kubelet.StopDelayAnnotation: "2s"} })
	shipper := newDaemon("shipper", "10m")
	shipper.Spec.Template.Annotations[lifecycle.AnnotationDrain] = "last"
	shipper.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	c.create(shipper)
	last := c.waitForRunning("shipper", 1)[0]

	c.delete(m.claim)
	c.waitForGone(m.claim)
	pods := c.podHistory()
	if firstVersion(t, pods.of(last.Name), wasEvicted).revision < lastVersion(t, pods.of(m.pod.Name)).revision {
		t.Error("the shipper was evicted before the workload had gone")
	}
	if lastVersion(t, pods.of(last.Name)).revision > firstVersion(t, c.claimHistory(), hasCondition(karpv1.ConditionInstanceTerminating)).revision {
		t.Error("the instance was ended before the shipper had stopped")
	}
	if evicted := pods.where(wasEvicted).names(); len(evicted) != 2 {
		t.Errorf("evicted %q, want the workload and one shipper", evicted)
	}
}
