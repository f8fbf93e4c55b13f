package e2e

import (
	"fmt"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

func TestAStaticPoolScalesDriftsOneForOneAndKeepsItsLimit(t *testing.T) {
	c := newCluster(t)
	pool := newPool("fixed")
	pool.Spec.Replicas, pool.Spec.Limits = new(int64(3)), corev1.ResourceList{karpv1.ResourceNodes: resource.MustParse("2")}
	c.create(newNodeClass(), pool, newDeployment("web", 1, "500m"))
	tenon := c.startTenon("--feature-gates=StaticCapacity=true")
	c.waitForNodes(2)
	home := c.waitForRunning("web", 1)[0].Spec.NodeName
	tenon.restart()

	c.must(c.client.SubResource("scale").Update(t.Context(), pool, client.WithSubResourceBody(&autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Name: pool.Name}, Spec: autoscalingv1.ScaleSpec{Replicas: 1},
	})))
	old := c.waitForClaims(1)[0]
	if old.Status.NodeName != home || len(old.Spec.Resources.Requests) > 0 {
		t.Errorf("the pod runs on %s, and the claim that is left has the node %s and the requests %v", home, old.Status.NodeName, old.Spec.Resources.Requests)
	}

	c.update(pool, func() { pool.Spec.Template.Metadata.Annotations = map[string]string{"example.com/edit": "1"} })
	c.waitForGone(old)
	c.waitForRunning("web", 1)
	c.waitFor(pool, "its count", func() bool { return pool.Status.Nodes == 1 })
	c.wantClaimsEver(3)

	c.delete(c.claims()[0])
	c.eventually("a successor", func() error {
		if claims := c.claims(); len(claims) != 1 || claims[0].DeletionTimestamp != nil {
			return fmt.Errorf("there are %d claims", len(claims))
		}
		return nil
	})
	c.wantClaimsEver(4)
}

func TestAClaimWithNoPoolJoinsAndIsLeftAloneUntilItIsDeleted(t *testing.T) {
	c := newCluster(t)
	c.create(newNodeClass())
	c.apply(`
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: by-hand}
spec:
  nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
  requirements: [{key: example.com/team, operator: In, values: [shop]}]
  resources: {requests: {cpu: "3"}}
  taints: [{key: example.com/dedicated, effect: PreferNoSchedule}]
`)
	c.startTenon()
	claim := c.waitForClaims(1)[0]
	c.waitForCondition(claim, karpv1.ConditionReady)
	node := c.waitForNodes(1)[0]
	if node.Labels["example.com/team"] != "shop" || node.Status.Allocatable.Cpu().MilliValue() < 3000 || !nodeHasTaint(node, "example.com/dedicated", "") {
		t.Errorf("the node is not what the claim asks for: %s", summarize(node))
	}
	if meta.FindStatusCondition(claim.Status.Conditions, karpv1.ConditionConsolidatable) != nil {
		t.Error("a claim with no pool is Consolidatable")
	}
	c.delete(claim)
	c.waitForGone(claim, node)
}
