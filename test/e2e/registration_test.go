package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/kubelet"
)

const (
	ebsAgentTaint = "ebs.csi.aws.com/agent-not-ready"
	efsAgentTaint = "efs.csi.aws.com/agent-not-ready"
)

func TestNoPodBindsBeforeItsNodeHasThePoolsTaints(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	generated, generatedClass := newEC2Pool("generated", awsv1.AMIFamilyAL2023)
	custom, customClass := newEC2Pool("custom", awsv1.AMIFamilyCustom)
	custom.Spec.Template.Metadata.Annotations[sim.AnnotationJoinTaints] = "karpenter.sh/unregistered=true:NoExecute"
	pools := []*karpv1.NodePool{generated, custom, newPool("kwok")}
	// The intruder would take any node that was open for a moment.
	c.create(generatedClass, customClass, newNodeClass(), newPod("intruder", "10m"))
	for _, pool := range pools {
		pod := dedicate(pool)
		c.create(pool, pod)
	}
	for _, pool := range pools {
		c.waitForRunning(pool.Name, 1)
	}

	nodes := c.nodeHistory()
	for _, v := range nodes {
		node := v.object
		unregistered, registered := nodeHasTaint(node, karpv1.TaintKeyUnregistered, ""), node.Labels[karpv1.LabelRegistered] == "true"
		whole := nodeHasTaint(node, "dedicated", "") && len(node.OwnerReferences) == 1 && slices.Contains(node.Finalizers, karpv1.TerminationFinalizer)
		if unregistered == registered || registered != whole {
			t.Errorf("%s was half registered: %v, %v", node.Name, node.Spec.Taints, node.ObjectMeta)
		}
	}
	for _, v := range c.podHistory().where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }) {
		node, _ := nodes.asOf(v.object.Spec.NodeName, v.revision)
		if v.object.Name == "intruder" || !nodeHasTaint(node, "dedicated", "") {
			t.Errorf("%s was bound to %s, which had %v", v.object.Name, node.Name, node.Spec.Taints)
		}
	}
	if warnings := c.events("UnregisteredTaintMissing", ""); len(warnings) > 0 {
		t.Errorf("a false warning: %s", warnings[0].Message)
	}
	c.wantClaimsEver(len(pools))
}

func TestAPodWithoutDefaultTolerationsBuysOneNode(t *testing.T) {
	c := newCluster(t)
	pool := newPool("app")
	pod := dedicate(pool)
	tolerations := pod.Spec.Tolerations
	pod.Spec.Tolerations = nil
	c.admit(admissionregistrationv1.Create, "pods", func(request admission.Request) admission.Response {
		var admitted corev1.Pod
		if err := json.Unmarshal(request.Object.Raw, &admitted); err != nil {
			return admission.Denied(err.Error())
		}
		admitted.Spec.Tolerations = tolerations
		mutated, _ := json.Marshal(admitted)
		return admission.PatchResponseFromRaw(request.Object.Raw, mutated)
	})
	c.eventually("the webhook to replace tolerations", func() error {
		trial := pod.DeepCopy()
		if err := c.client.Create(t.Context(), trial, client.DryRunAll); err != nil || slices.Equal(trial.Spec.Tolerations, tolerations) {
			return err
		}
		return fmt.Errorf("a pod gets %v", trial.Spec.Tolerations)
	})
	c.startTenon()
	pool.Spec.Template.Metadata.Annotations[kubelet.NotReadyAnnotation] = "true"
	second := pod.DeepCopy()
	second.Name = "second"
	// Kubernetes sets no NoExecute taints while every node is down.
	c.create(newNode("healthy"), newNodeClass(), pool, pod)

	claim := c.waitForClaims(1)[0]
	c.waitForCondition(claim, karpv1.ConditionRegistered)
	node := newNode(claim.Status.NodeName)
	waitForNotReadyTaint := func() {
		c.waitFor(node, "the not-ready taint", func() bool { return nodeHasTaint(node, corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute) })
	}
	waitForNotReadyTaint()
	c.waitForPlanning()
	c.update(node, func() { delete(node.Annotations, kubelet.NotReadyAnnotation) })
	c.waitForRunning("app", 1)
	c.waitForCondition(claim, karpv1.ConditionInitialized)
	c.wantClaimsEver(1)

	c.update(node, func() { node.Annotations[kubelet.NotReadyAnnotation] = "true" })
	waitForNotReadyTaint()
	c.create(second)
	c.waitForClaims(2)
}

func TestAStartupTaintRemovedBeforeRegistrationStaysRemoved(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	const uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"
	pool, class := newEC2Pool("default", awsv1.AMIFamilyAL2023)
	pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{
		{Key: ebsAgentTaint, Effect: corev1.TaintEffectNoExecute}, {Key: efsAgentTaint, Effect: corev1.TaintEffectNoExecute},
	}
	pool.Spec.Template.Metadata.Annotations = map[string]string{
		sim.AnnotationBootDelay:  "never",
		sim.AnnotationJoinTaints: ebsAgentTaint + ":NoExecute," + efsAgentTaint + ":NoExecute,karpenter.sh/unregistered:NoExecute," + uninitialized + "=true:NoSchedule",
	}
	efs := newAgent("efs", efsAgentTaint)
	efs.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	c.create(class, pool, efs, newPod("app", "100m"))
	claim := c.waitForClaims(1)[0]
	c.waitForCondition(claim, karpv1.ConditionLaunched)

	tenon.kill()
	node := c.joinByHand()
	c.waitFor(node, "the agent to remove its taint", func() bool { return !nodeHasTaint(node, efsAgentTaint, "") })
	tenon.start()
	c.waitForReason(claim, &claim.Status.Conditions, karpv1.ConditionInitialized, "StartupTaintsExist")
	c.waitForPlanning()
	c.removeTaint(node, ebsAgentTaint)
	c.waitForReason(claim, &claim.Status.Conditions, karpv1.ConditionInitialized, "KnownEphemeralTaintsExist")
	c.waitForPlanning()
	c.removeTaint(node, uninitialized)

	c.waitForCondition(claim, karpv1.ConditionReady)
	c.waitForRunning("app", 1)
	c.wantNeverBack(node, efsAgentTaint)
	c.wantClaimsEver(1)
}

func TestRegistrationSurvivesAFailedStatusWriteAndAKill(t *testing.T) {
	c := newCluster(t)
	var mended atomic.Bool
	c.admit(admissionregistrationv1.Update, "nodeclaims/status", func(request admission.Request) admission.Response {
		var claim karpv1.NodeClaim
		if err := json.Unmarshal(request.Object.Raw, &claim); err != nil || claim.Status.NodeName != "" && !mended.Load() {
			return admission.Denied("status write lost")
		}
		return admission.Allowed("")
	})
	// With the taint required, mistaking its removal for its absence would cost the node.
	tenon := c.startTenon("--require-unregistered-taint")
	pool, class := newEC2Pool("default", awsv1.AMIFamilyCustom)
	pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{{Key: efsAgentTaint, Effect: corev1.TaintEffectNoExecute}}
	c.create(class, pool, newAgent("efs", efsAgentTaint), newPod("app", "100m"))
	c.waitForRunning("app", 1)
	tenon.waitForLog("status write lost")
	claim := c.waitForClaims(1)[0]
	if meta.IsStatusConditionTrue(claim.Status.Conditions, karpv1.ConditionRegistered) {
		t.Fatal("the status write was not lost")
	}

	tenon.kill()
	mended.Store(true)
	tenon.start()
	c.waitForCondition(claim, karpv1.ConditionReady)
	c.wantNeverBack(c.waitForNodes(1)[0], efsAgentTaint)
	c.wantClaimsEver(1)
	if strings.Contains(tenon.log(), "joined without") {
		t.Error("the taint was reported missing")
	}
}

func TestANodeWithoutTheTaintIsWarnedOfOrRefused(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	poolWithoutTaint := func(name string) *karpv1.NodePool {
		pool, class := newEC2Pool(name, awsv1.AMIFamilyCustom)
		pool.Spec.Template.Metadata.Annotations[sim.AnnotationJoinTaints] = "none"
		// A pod may bind before its node is refused and go with it, so it needs an owner.
		app := newDeployment(name, 1, "100m")
		app.Spec.Template.Spec = dedicate(pool).Spec
		c.create(class, pool, app)
		return pool
	}
	poolWithoutTaint("lenient")
	warned := c.waitForClaims(1)[0]
	c.waitForCondition(warned, karpv1.ConditionReady)
	c.waitForEvent("UnregisteredTaintMissing", warned.Name, "registerWithTaints")
	if node := c.waitForNodes(1)[0]; !nodeHasTaint(node, "dedicated", "") {
		t.Errorf("the node has %v", node.Spec.Taints)
	}

	tenon.restart("--require-unregistered-taint")
	strict := poolWithoutTaint("strict")
	health := c.waitForReason(strict, &strict.Status.Conditions, karpv1.ConditionNodeRegistrationHealthy, "RegistrationFailed")
	if !strings.Contains(health.Message, "registerWithTaints") {
		t.Errorf("the pool does not give the fix: %s", health.Message)
	}
	refused := c.claimHistory().where(func(claim *karpv1.NodeClaim) bool {
		return meta.IsStatusConditionFalse(claim.Status.Conditions, karpv1.ConditionRegistered)
	})
	if len(refused.names()) < 2 || slices.Contains(refused.names(), warned.Name) {
		t.Errorf("refused %q; want the strict pool's first claim and its replacement", refused.names())
	}
	for _, v := range c.nodeHistory() {
		if v.object.Labels[karpv1.LabelNodePool] == strict.Name && v.object.Labels[karpv1.LabelRegistered] != "" {
			t.Fatalf("%s was registered", v.object.Name)
		}
	}

	c.update(strict, func() { strict.Spec.Template.Metadata.Annotations = nil })
	c.waitForReason(strict, &strict.Status.Conditions, karpv1.ConditionNodeRegistrationHealthy, karpv1.ConditionNodeRegistrationHealthy)
	c.waitForNodes(2)
	c.waitForRunning("strict", 1)
	c.waitForRunning("lenient", 1)
}

func TestAStartupTaintCountsOnlyAfterInitialization(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	pool, startup := newPool("default"), corev1.Taint{Key: "example.com/starting", Effect: corev1.TaintEffectNoSchedule}
	pool.Spec.Template.Spec.StartupTaints = []corev1.Taint{startup}
	c.create(newNodeClass(), pool, newPod("first", "100m"))
	claim := c.waitForClaims(1)[0]
	c.waitForReason(claim, &claim.Status.Conditions, karpv1.ConditionInitialized, "StartupTaintsExist")
	c.waitForPlanning()
	node := c.waitForNodes(1)[0]
	c.removeTaint(node, startup.Key)
	c.waitForRunning("first", 1)
	c.waitForCondition(claim, karpv1.ConditionInitialized)
	c.wantClaimsEver(1)

	c.update(node, func() { node.Spec.Taints = append(node.Spec.Taints, startup) })
	c.create(newPod("second", "100m"))
	c.waitForClaims(2)
}
