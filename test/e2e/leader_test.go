package e2e

import (
	"fmt"
	"syscall"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const elected = "--disable-leader-election=false"

func newLease(namespace string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "karpenter-leader-election"}}
}

func TestAStandbyTakesOverWhenTheLeaderShutsDown(t *testing.T) {
	c := newCluster(t)
	leader := c.startTenon(elected)
	standby := c.startTenon(elected)
	standby.waitForLog("standing by")
	c.create(newNodeClass(), newPool("default"), newPod("first", "1"))
	c.waitForRunning("first", 1)
	lease := newLease(metav1.NamespaceSystem)
	c.refresh(lease)
	holder := *lease.Spec.HolderIdentity

	if code := leader.process.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("the leader exited with %d", code)
	}
	c.refresh(lease)
	if ptr.Deref(lease.Spec.HolderIdentity, "") == holder {
		t.Error("the leader left without releasing its lease")
	}
	c.create(newPod("second", "12"))
	c.waitForRunning("second", 1)
	c.wantClaimsEver(2)
}

func TestTenonStandsBackWhileTheLeaseIsLiveInAnotherNamespace(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon(elected)
	rival := newLease("karpenter")
	rival.Spec = coordinationv1.LeaseSpec{HolderIdentity: new("other"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro())}
	c.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: rival.Namespace}}, rival)
	tenon.waitForLog("refusing to act")
	tenon.waitForLog(fmt.Sprintf("the lease karpenter/%s is held by other", rival.Name))

	pool := newPool("default")
	c.create(newNodeClass(), pool, newPod("app", "1"))
	c.waitForPods(1, "to be found unschedulable", func(pod *corev1.Pod) bool { return len(pod.Status.Conditions) > 0 })
	c.refresh(pool)
	if len(pool.Status.Conditions)+len(c.claims()) > 0 {
		t.Error("Tenon acted beside its rival")
	}
	c.update(rival, func() { rival.Spec.HolderIdentity = nil })
	c.waitForRunning("app", 1)
}
