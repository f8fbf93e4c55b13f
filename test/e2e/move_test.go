package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/lifecycle"
)

// oversizedNode runs the apps on one c6a.2xlarge. Nothing consolidates it until the test calls consolidate.
func (c *cluster) oversizedNode(apps ...*appsv1.Deployment) (pool *karpv1.NodePool, claim *karpv1.NodeClaim, tenon *tenonProcess) {
	c.t.Helper()
	pool, class := newEC2Pool("default", awsv1.AMIFamilyAL2023)
	allowTypes(pool, "c6a.2xlarge")
	c.create(class, pool)
	for _, app := range apps {
		c.create(app)
	}
	tenon = c.startTenonOn(len(apps))
	for _, app := range apps {
		c.waitForRunning(app.Name, 1)
	}
	return pool, c.waitForClaims(1)[0], tenon
}

func allowTypes(pool *karpv1.NodePool, names ...string) {
	spec := &pool.Spec.Template.Spec
	spec.Requirements = slices.DeleteFunc(spec.Requirements, func(r karpv1.Requirement) bool { return r.Key == corev1.LabelInstanceTypeStable })
	spec.Requirements = append(spec.Requirements, karpv1.Requirement{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: names})
}

func (c *cluster) consolidate(pool *karpv1.NodePool) {
	c.t.Helper()
	c.update(pool, func() {
		allowTypes(pool, "c6a.large", "c6a.xlarge", "c6a.2xlarge")
		pool.Spec.Disruption.ConsolidationPolicy, pool.Spec.Disruption.ConsolidateAfter = karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized, "0s"
	})
}

func (c *cluster) annotateSystem(key, value string) {
	c.t.Helper()
	system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}}
	c.update(system, func() { metav1.SetMetaDataAnnotation(&system.ObjectMeta, key, value) })
}

func (c *cluster) waitForNoTaints() {
	c.t.Helper()
	c.eventually("every node to be open", func() error {
		for _, node := range c.nodes() {
			if len(node.Spec.Taints) > 0 {
				return fmt.Errorf("%s is: %s", node.Name, summarize(node))
			}
		}
		return nil
	})
}

func TestAnOversizedNodeIsSplitAcrossARestart(t *testing.T) {
	c := newCluster(t)
	pool, old, tenon := c.oversizedNode(newDeployment("large", 1, "3"), newDeployment("small", 1, "1"))
	c.consolidate(pool)
	c.eventually("the replacements to be on record", func() error {
		c.refresh(old)
		if record, _ := lifecycle.DisruptionRecordOf(old); record.Move == nil || len(record.Move.Replacements) == 0 {
			return fmt.Errorf("the record is %+v", record)
		}
		return nil
	})
	tenon.restart()
	c.waitForGone(old)
	c.waitForRunning("large", 1)
	c.waitForRunning("small", 1)

	var types []string
	firstEviction := firstVersion(t, c.podHistory(), wasEvicted).revision
	for _, claim := range c.claims() {
		types = append(types, claim.Labels[corev1.LabelInstanceTypeStable])
		if firstVersion(t, c.claimHistory().of(claim.Name), hasCondition(karpv1.ConditionInitialized)).revision > firstEviction {
			t.Errorf("a pod was evicted before %s had initialized", claim.Name)
		}
		c.waitForEvent("Unconsolidatable", claim.Name, "The node stays")
	}
	if diff := cmp.Diff([]string{"c6a.large", "c6a.xlarge"}, slices.Sorted(slices.Values(types))); diff != "" {
		t.Errorf("types (-want +got):\n%s", diff)
	}
	c.waitForNoTaints()
	c.wantClaimsEver(3)
}

func TestDriftReplacesNodesOneAtATimeOnceTheBrakeIsOff(t *testing.T) {
	c := newCluster(t)
	pool := newTightPool()
	delete(pool.Spec.Template.Metadata.Annotations, kubelet.NotReadyAnnotation)
	pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "1"}}
	c.annotateSystem(lifecycle.AnnotationDisruptionMode, "empty")
	c.create(newNodeClass(), pool, newDeployment("web", 2, "3"))
	c.startTenonOn(2)
	c.waitForRunning("web", 2)
	old := c.waitForClaims(2)

	c.update(pool, func() { pool.Spec.Template.Metadata.Labels = map[string]string{"edition": "2"} })
	c.waitForReason(old[0], &old[0].Status.Conditions, karpv1.ConditionDrifted, lifecycle.ReasonNodePoolDrifted)
	c.waitForEvent("DisruptionBlocked", pool.Name, "disruption is set to empty")
	c.wantClaimsEver(2)
	c.annotateSystem(lifecycle.AnnotationDisruptionMode, "all")
	c.waitForGone(old[0], old[1])
	c.waitForRunning("web", 2)

	var chosen, ending []int64
	for _, claim := range old {
		versions := c.claimHistory().of(claim.Name)
		chosen = append(chosen, firstVersion(t, versions, lifecycle.HasDisruptionRecord).revision)
		ending = append(ending, firstVersion(t, versions, hasCondition(karpv1.ConditionInstanceTerminating)).revision)
	}
	if slices.Max(chosen) < slices.Min(ending) {
		t.Error("two nodes were leaving at once under a budget of one")
	}
	c.wantClaimsEver(4)
}

func TestADriftWhoseRoomIsTakenLaunchesMoreAndGoesOn(t *testing.T) {
	c := newCluster(t)
	pool, old, _ := c.oversizedNode(newDeployment("web", 1, "5"))
	c.update(pool, func() {
		pool.Spec.Template.Metadata.Annotations = map[string]string{kubelet.NotReadyAnnotation: "true"}
	})
	nodes := c.waitForNodes(2)
	intruder := newPod("intruder", "5")
	intruder.Spec.Tolerations = []corev1.Toleration{{Key: karpv1.TaintKeyUnregistered, Operator: corev1.TolerationOpExists}} // It may come before the registration.
	intruder.Spec.NodeName = nodes[slices.IndexFunc(nodes, func(node *corev1.Node) bool { return node.Name != old.Status.NodeName })].Name
	c.create(intruder)
	c.eventually("the old node to go", func() error {
		for _, node := range c.nodes() {
			if node.Annotations[kubelet.NotReadyAnnotation] != "" {
				c.update(node, func() { delete(node.Annotations, kubelet.NotReadyAnnotation) })
			}
		}
		if err := c.read(old); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("its claim is still there")
	})
	c.waitForRunning("web", 1)
	c.wantClaimsEver(3)
	if called := c.events("ConsolidationRejected", old.Name); len(called) > 0 {
		t.Errorf("the move started over: %s", called[0].Message)
	}
}

func TestAMoveWhoseReplacementFailsIsRolledBack(t *testing.T) {
	c := newCluster(t)
	pool, old, _ := c.oversizedNode(newDeployment("web", 1, "1"))
	c.update(pool, func() { pool.Spec.Template.Metadata.Annotations = map[string]string{sim.AnnotationBootDelay: "never"} })
	node := c.nodes()[0]
	c.waitFor(node, "the taint", func() bool { return hasDisruptedTaint(node) })
	for _, claim := range c.waitForClaims(2) {
		if claim.Name != old.Name {
			c.delete(claim)
		}
	}
	c.waitForEvent("ConsolidationRejected", old.Name, "has failed")
	c.waitForNoTaints()
	c.waitForEvent("DisruptionBlocked", old.Name, "rolled back")
	if len(c.podHistory().where(wasEvicted)) > 0 {
		t.Error("a pod was evicted")
	}
	c.wantClaimsEver(2)
}
