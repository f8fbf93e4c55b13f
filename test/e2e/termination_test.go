package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/lifecycle"
)

func TestDeletingANodeOrItsClaimRemovesBothAndKeepsACordon(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	machines := c.occupiedMachines(newPool("default"), 3)
	byClaim, byNode, bystander := machines[0], machines[1], machines[2]
	theirs := corev1.Taint{Key: "example.com/theirs", Effect: corev1.TaintEffectNoSchedule}
	c.update(byNode.node, func() {
		byNode.node.Spec.Unschedulable, byNode.node.Spec.Taints = true, append(byNode.node.Spec.Taints, theirs)
	})

	c.delete(byClaim.claim, byNode.node)
	c.waitForGone(byClaim.claim, byClaim.node, byClaim.pod, byNode.claim, byNode.node, byNode.pod)

	nodes, claims, pods := c.nodeHistory(), c.claimHistory(), c.podHistory()
	for m, deleted := range map[*machine]int64{
		byClaim: firstVersion(t, claims.of(byClaim.claim.Name), isDeleted).revision,
		byNode:  firstVersion(t, nodes.of(byNode.node.Name), isDeleted).revision,
	} {
		versions := nodes.of(m.node.Name)
		tainted := firstVersion(t, versions, hasDisruptedTaint)
		draining := firstVersion(t, claims.of(m.claim.Name), hasCondition(karpv1.ConditionDrained))
		evicted := firstVersion(t, pods.of(m.pod.Name), isDeleted)
		if tainted.revision < deleted || tainted.revision > min(draining.revision, evicted.revision) {
			t.Errorf("%s was tainted at %d; want after its deletion at %d and before its drain", m.node.Name, tainted.revision, deleted)
		}
		if got := tainted.object.Labels[corev1.LabelNodeExcludeBalancers]; got != "karpenter" {
			t.Errorf("the load balancer label came as %q with the taint", got)
		}
		for _, v := range versions.where(hasDisruptedTaint) {
			if cordoned := m == byNode; v.object.Spec.Unschedulable != cordoned || nodeHasTaint(v.object, theirs.Key, "") != cordoned {
				t.Errorf("%s has unschedulable=%t and taints %v", m.node.Name, v.object.Spec.Unschedulable, v.object.Spec.Taints)
			}
		}
		ending := firstVersion(t, claims.of(m.claim.Name), hasCondition(karpv1.ConditionInstanceTerminating)).object
		for _, condition := range []string{karpv1.ConditionDrained, karpv1.ConditionVolumesDetached} {
			if !meta.IsStatusConditionTrue(ending.Status.Conditions, condition) {
				t.Errorf("the instance was ended before %s: %s", condition, summarize(ending))
			}
		}
		c.waitForEvent("Evicted", m.pod.Name, "Forceful Termination")
	}
	if len(nodes.of(bystander.node.Name).where(hasDisruptedTaint)) > 0 {
		t.Error("a node that nobody deleted was tainted")
	}
	c.wantInstances(1)
}

func TestDrainKeepsItsOrderThroughAKill(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	m := c.occupiedMachines(newPool("default"), 1)[0]
	ordinary, critical := m.newPod("ordinary"), m.newPod("critical")
	agent, criticalAgent, tolerant := newDaemon("agent", "10m"), newDaemon("critical-agent", "10m"), newDaemon("tolerant", "10m")
	critical.Spec.PriorityClassName = "system-cluster-critical"
	criticalAgent.Spec.Template.Spec.PriorityClassName = "system-node-critical"
	tolerant.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	for _, annotations := range []map[string]string{critical.Annotations, agent.Spec.Template.Annotations} {
		annotations[kubelet.StopDelayAnnotation] = "1s"
	}
	ordinary.Annotations[kubelet.StopDelayAnnotation] = "30s"
	c.create(ordinary, critical, agent, criticalAgent, tolerant)
	var order []string
	for _, app := range []string{"ordinary", "agent", "critical", "critical-agent"} {
		order = append(order, c.waitForRunning(app, 1)[0].Name)
	}
	staying := c.waitForRunning("tolerant", 1)[0]

	c.delete(m.claim)
	c.waitFor(ordinary, "the drain to begin", func() bool { return isDeleted(ordinary) })
	tenon.restart()
	c.update(ordinary, func() { delete(ordinary.Annotations, kubelet.StopDelayAnnotation) })
	c.waitForGone(m.claim, m.node)

	pods := c.podHistory()
	var previousGone int64
	for _, name := range order {
		if evicted := firstVersion(t, pods.of(name), isDeleted); evicted.revision < previousGone || !wasEvicted(evicted.object) {
			t.Errorf("%s was stopped out of turn, or not by eviction", name)
		}
		previousGone = lastVersion(t, pods.of(name)).revision
	}
	ending := firstVersion(t, c.claimHistory(), hasCondition(karpv1.ConditionInstanceTerminating)).revision
	if pod, _ := pods.asOf(staying.Name, ending); isDeleted(pod) || ending < previousGone {
		t.Error("want the instance ended after the drain, with the tolerating pod still on it")
	}
	c.waitForEvent("PodsNotEvicted", m.node.Name, staying.Name)
	nodes := c.nodeHistory()
	tainted := firstVersion(t, nodes, hasDisruptedTaint).revision
	for _, v := range nodes {
		if v.revision > tainted && !hasDisruptedTaint(v.object) {
			t.Errorf("the node lost its taint during the drain: %s", summarize(v.object))
		}
	}
	c.wantInstances(0)
}

func TestDrainWaitsForPDBsProtectedPodsAndVolumes(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	machines := c.occupiedMachines(newPool("default"), 4)
	guarded, protected, attached, timed := machines[0], machines[1], machines[2], machines[3]
	pdb := c.guard(guarded.pod)
	c.update(protected.pod, func() { metav1.SetMetaDataAnnotation(&protected.pod.ObjectMeta, karpv1.AnnotationDoNotDisrupt, "true") })
	attachment := c.attachVolume(attached.node)
	brief := timed.newPod("brief")
	brief.Annotations[karpv1.AnnotationDoNotDisrupt] = "10s"
	c.create(brief)
	brief = c.waitForRunning("brief", 1)[0]

	// The node whose protection runs out by itself shows that the others have had time to go.
	c.delete(guarded.claim, protected.claim, attached.claim, timed.claim)
	c.waitForGone(timed.claim)
	if evicted := firstVersion(t, c.podHistory().of("brief"), isDeleted); evicted.at.Before(brief.Status.StartTime.Add(10 * time.Second)) {
		t.Errorf("a pod protected for 10s from %v was evicted at %v", brief.Status.StartTime, evicted.at)
	}
	c.waitForEvent("FailedDraining", guarded.node.Name, "disruption budget")
	c.waitForEvent("FailedDraining", protected.node.Name, karpv1.AnnotationDoNotDisrupt)
	c.waitForEvent("AwaitingVolumeDetachment", attached.node.Name, "data")
	for _, pod := range []*corev1.Pod{guarded.pod, protected.pod} {
		c.refresh(pod)
		if isDeleted(pod) {
			t.Errorf("%s was stopped", pod.Name)
		}
	}
	c.wantInstances(3)

	c.delete(pdb, attachment)
	c.update(protected.pod, func() { delete(protected.pod.Annotations, karpv1.AnnotationDoNotDisrupt) })
	c.waitForNodes(0)
	c.waitForClaims(0)
	c.wantInstances(0)
}

func TestTerminationGracePeriodOverridesEveryWait(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	pool := newPool("default")
	pool.Spec.Template.Spec.TerminationGracePeriod = "10s"
	m := c.occupiedMachines(pool, 1)[0]
	held, slow := m.newPod("held"), m.newPod("slow")
	held.Annotations[karpv1.AnnotationDoNotDisrupt], held.Spec.TerminationGracePeriodSeconds = "true", new(int64(4))
	slow.Annotations[kubelet.StopDelayAnnotation], slow.Spec.TerminationGracePeriodSeconds = "1h", new(int64(3600))
	c.create(held, slow)
	c.waitForRunning("slow", 1)
	c.guard(c.waitForRunning("held", 1)[0])
	c.attachVolume(m.node)

	c.delete(slow, m.claim)
	c.waitForGone(m.claim, m.node)

	claim := lastVersion(t, c.claimHistory().of(m.claim.Name)).object
	deadline := claim.DeletionTimestamp.Add(10 * time.Second)
	if got := claim.Annotations[karpv1.AnnotationTerminationTimestamp]; got != deadline.UTC().Format(time.RFC3339) {
		t.Errorf("the deadline is %q, want %v", got, deadline)
	}
	if stopped := firstVersion(t, c.podHistory().of("held"), isDeleted); stopped.at.Before(deadline.Add(-4*time.Second)) || *stopped.object.DeletionGracePeriodSeconds == 0 {
		t.Errorf("with the deadline at %v, the protected pod was deleted at %v with %d s", deadline, stopped.at, *stopped.object.DeletionGracePeriodSeconds)
	}
	if volumes := meta.FindStatusCondition(claim.Status.Conditions, karpv1.ConditionVolumesDetached); volumes.Reason != lifecycle.ReasonTerminationGracePeriodElapsed {
		t.Errorf("VolumesDetached is %+v", volumes)
	}
	c.waitForEvent("TerminationGracePeriodExpiring", m.node.Name, "")
	c.waitForEvent("Disrupted", "held", "")
	c.waitForEvent("Disrupted", "slow", "")
}

// A machine is an initialized claim, its node, and the one pod that it was launched for.
type machine struct {
	claim *karpv1.NodeClaim
	node  *corev1.Node
	pod   *corev1.Pod
}

// occupiedMachines creates the pool and n machines. Their pods have no owner, so an eviction launches nothing.
func (c *cluster) occupiedMachines(pool *karpv1.NodePool, n int) []*machine {
	c.t.Helper()
	c.create(newNodeClass(), pool)
	machines := make([]*machine, n)
	for i := range machines {
		pod := newPod(fmt.Sprint("tenant-", i), "100m")
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}} // one to a node
		c.create(pod)
		machines[i] = &machine{pod: pod, node: &corev1.Node{}}
	}
	for _, m := range machines {
		m.pod = c.waitForRunning(m.pod.Name, 1)[0]
		m.node.Name = m.pod.Spec.NodeName
		c.refresh(m.node)
		for _, claim := range c.waitForClaims(n) {
			if claim.Status.ProviderID == m.node.Spec.ProviderID {
				m.claim = claim
			}
		}
		c.waitForCondition(m.claim, karpv1.ConditionInitialized)
	}
	return machines
}

// newPod returns a pod that is bound to the machine, whatever its taints.
func (m *machine) newPod(name string) *corev1.Pod {
	pod := newPod(name, "10m")
	pod.Spec.NodeName = m.node.Name
	return pod
}

// guard puts a running pod under a PDB that allows no eviction.
func (c *cluster) guard(pod *corev1.Pod) *policyv1.PodDisruptionBudget {
	c.t.Helper()
	pdb := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: appSelector(pod.Labels[appLabel]), MinAvailable: new(intstr.FromInt32(1))},
	}
	c.create(pdb)
	c.waitFor(pdb, "the PDB to count its pod", func() bool { return pdb.Status.CurrentHealthy == 1 })
	return pdb
}

func (c *cluster) attachVolume(node *corev1.Node) *storagev1.VolumeAttachment {
	c.t.Helper()
	attachment := &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: "csi.example.com", NodeName: node.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("data")},
		},
	}
	c.create(attachment)
	return attachment
}

// wantInstances counts what the simulated cloud still runs.
func (c *cluster) wantInstances(want int) {
	c.t.Helper()
	instances := slices.DeleteFunc(listOf[*corev1.ConfigMap](c, &corev1.ConfigMapList{}, client.InNamespace("tenon-sim")),
		func(m *corev1.ConfigMap) bool { return m.Name == "kube-root-ca.crt" })
	if len(instances) != want {
		c.t.Errorf("the cloud runs %d instances, want %d", len(instances), want)
	}
}

// hasCondition takes any status.
func hasCondition(condition string) func(*karpv1.NodeClaim) bool {
	return func(claim *karpv1.NodeClaim) bool {
		return meta.FindStatusCondition(claim.Status.Conditions, condition) != nil
	}
}

func wasEvicted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == "EvictionByEvictionAPI" })
}
