package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/model"
)

func TestAKillDuringALaunchLeavesOneInstanceAndItsNodeSurvivesAnother(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	pool := newPool("default")
	pool.Spec.Template.Metadata.Annotations[sim.AnnotationReplyDelay] = "1h"
	c.create(newNodeClass(), pool, newPod("app", "1"))
	waitForExactly(c, 1, "instances", c.instanceRecords)
	tenon.kill()
	claim := c.waitForClaims(1)[0]
	if claim.Status.ProviderID != "" {
		t.Fatal("the launch was over before the kill")
	}

	tenon.start()
	c.waitForCondition(claim, karpv1.ConditionReady)
	c.waitForRunning("app", 1)
	node := c.waitForNodes(1)[0]
	if !strings.HasPrefix(node.Name, "kwok-"+claim.Name+"-") || claim.Status.ProviderID != "kwok://"+node.Name ||
		node.Labels[corev1.LabelHostname] != claim.Name || !strings.HasPrefix(node.Labels[corev1.LabelInstanceTypeStable], "c-2x-") ||
		claim.Annotations[model.AnnotationHourlyPrice] != "0.054294967" {
		t.Errorf("the Node is %v and its claim %v", node.ObjectMeta, claim.ObjectMeta)
	}
	c.waitFor(pool, "the pool to count its node", func() bool { return pool.Status.Nodes == 1 && pool.Status.Resources.Cpu().Value() == 2 })
	if got := claim.Annotations[karpv1.AnnotationNodePoolHash]; got != pool.Annotations[karpv1.AnnotationNodePoolHash] || got == "" {
		t.Errorf("the claim has the hash %q and its pool %v", got, pool.Annotations)
	}

	tenon.restart()
	c.waitForPlanning()
	c.wantClaimsEver(1)
	if nodes := c.nodeHistory(); len(nodes.names()) != 1 || len(nodes.where(isDeleted)) > 0 || len(c.instanceRecords()) != 1 {
		t.Errorf("there have been the nodes %q, and there are %d instances", nodes.names(), len(c.instanceRecords()))
	}
}

func TestClaimsThatFailOrExpireGoWithTheirInstances(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	expiring := newHandMadeClaim("expiring", nil)
	expiring.Spec.ExpireAfter = "5s"
	classless := newHandMadeClaim("classless", nil)
	classless.Spec.NodeClassRef = karpv1.NodeClassReference{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass, Name: "missing"}
	kept := newHandMadeClaim("kept", nil)
	failing := newHandMadeClaim("failing", map[string]string{sim.AnnotationLaunchError: "throttled"})
	silent := newHandMadeClaim("silent", map[string]string{sim.AnnotationBootDelay: "never"})
	c.create(newNodeClass(), kept, failing, silent, expiring, classless, newHandMadeClaim("sold-out", map[string]string{sim.AnnotationNoCapacity: "true"}))

	c.waitForCondition(kept, karpv1.ConditionReady)
	c.waitForReason(failing, &failing.Status.Conditions, karpv1.ConditionLaunched, "LaunchFailed")
	c.waitForReason(silent, &silent.Status.Conditions, karpv1.ConditionRegistered, "NodeNotFound")
	c.waitForEvent("InsufficientCapacityError", "sold-out", "")
	c.waitForEvent("NodeClassNotReady", "classless", "missing does not exist")
	c.waitForEvent("Expired", "expiring", "5s")

	tenon.restart("--launch-timeout=8s", "--registration-timeout=8s")
	c.waitForEvent("LaunchTimeout", "failing", "throttled")
	c.waitForEvent("RegistrationTimeout", "silent", "has not joined")
	waitForExactly(c, 1, "instances", c.instanceRecords)
	if claim, node := c.waitForClaims(1)[0], c.waitForNodes(1)[0]; claim.Name != kept.Name || node.Name != kept.Status.NodeName {
		t.Errorf("%s and %s are left", claim.Name, node.Name)
	}
}

func TestGarbageIsCollectedAfterARestart(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	pool, class := newEC2Pool("default", awsv1.AMIFamilyAL2023)
	kept, bereft := newHandMadeClaim("kept", nil), newHandMadeClaim("bereft", nil)
	bereft.Spec.NodeClassRef = pool.Spec.Template.Spec.NodeClassRef
	removed := newHandMadeClaim("removed", map[string]string{sim.AnnotationBootDelay: "never"})
	c.create(newNodeClass(), class, kept, bereft, removed)
	c.waitForCondition(kept, karpv1.ConditionReady)
	c.waitForCondition(bereft, karpv1.ConditionReady)
	c.waitForCondition(removed, karpv1.ConditionLaunched)

	tenon.kill()
	c.update(removed, func() { removed.Finalizers = nil })
	c.delete(removed)
	// Without its annotation the Node outlasts its instance, as in a cluster with no cloud controller manager.
	node := newNode(bereft.Status.NodeName)
	c.update(node, func() {
		delete(node.Annotations, "sim.tenon.sh/instance")
		node.Annotations[kubelet.NotReadyAnnotation] = "true"
	})
	c.waitFor(node, "the Node to fail", func() bool { return nodeHasTaint(node, corev1.TaintNodeNotReady, "") })
	for _, record := range c.instanceRecords() {
		if record.Labels["sim.tenon.sh/node"] == node.Name {
			c.delete(record)
		}
	}

	tenon.start()
	c.waitForEvent("GarbageCollected", bereft.Name, "is gone")
	c.waitForGone(bereft, node)
	left := waitForExactly(c, 1, "instances", c.instanceRecords)[0]
	c.refresh(kept)
	if left.Labels["sim.tenon.sh/node"] != kept.Status.NodeName || kept.DeletionTimestamp != nil {
		t.Fatalf("the instance %v is left, and the healthy claim is %s", left.Labels, summarize(kept))
	}

	c.delete(left)
	c.waitForGone(kept)
	c.waitForNodes(0)
}

func TestAPoolIsReadyOnlyWithItsClassAndSoundTaints(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	pool, class := newEC2Pool("default", awsv1.AMIFamilyBottlerocket)
	pod := dedicate(pool)
	pool.Spec.Template.Spec.StartupTaints = pool.Spec.Template.Spec.Taints
	c.create(pool, pod)
	c.waitForReason(pool, &pool.Status.Conditions, karpv1.ConditionNodeClassReady, "NodeClassNotFound")
	c.create(class)
	c.waitForReason(pool, &pool.Status.Conditions, karpv1.ConditionNodeClassReady, karpv1.ConditionNodeClassReady)
	c.waitForEvent(karpv1.ConditionValidationSucceeded, pool.Name, "listed twice")
	if meta.IsStatusConditionTrue(pool.Status.Conditions, karpv1.ConditionReady) {
		t.Error("an invalid pool is Ready")
	}
	c.wantClaimsEver(0)

	c.update(pool, func() { pool.Spec.Template.Spec.StartupTaints = nil })
	c.waitForRunning(pod.Name, 1)
}

func TestTheSimulatedCloudRefusesAClusterWithRealNodes(t *testing.T) {
	c := newCluster(t)
	claim := newHandMadeClaim("real", nil)
	c.create(claim)
	claim.Status.ProviderID = "aws:///us-east-1a/i-0123456789abcdef0"
	c.must(c.client.Status().Update(t.Context(), claim))
	version := claim.ResourceVersion

	output, err := c.tenonCommand().CombinedOutput()
	if err == nil || !strings.Contains(string(output), claim.Status.ProviderID) {
		t.Errorf("tenon run: %v, with the output:\n%s", err, output)
	}
	c.refresh(claim)
	if claim.ResourceVersion != version {
		t.Error("the claim was written to")
	}
}
