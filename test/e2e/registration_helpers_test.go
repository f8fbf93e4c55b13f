package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/event"
)

// newEC2Pool returns a pool like newPool's, and an EC2NodeClass of the family for it.
func newEC2Pool(name string, family awsv1.AMIFamily) (*karpv1.NodePool, *awsv1.EC2NodeClass) {
	pool := newPool(name)
	pool.Spec.Template.Spec.NodeClassRef = karpv1.NodeClassReference{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass, Name: name}
	var userData *string
	if family == awsv1.AMIFamilyCustom {
		userData = new("#!/bin/bash\n/etc/eks/bootstrap.sh test --kubelet-extra-args '--register-with-taints=karpenter.sh/unregistered:NoExecute'\n")
	}
	return pool, &awsv1.EC2NodeClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: awsv1.EC2NodeClassSpec{
		UserData:                   userData,
		AMIFamily:                  family,
		Role:                       "node",
		AMISelectorTerms:           []awsv1.AMISelectorTerm{{ID: "ami-1"}},
		SubnetSelectorTerms:        []awsv1.SubnetSelectorTerm{{ID: "subnet-1"}},
		SecurityGroupSelectorTerms: []awsv1.SecurityGroupSelectorTerm{{ID: "sg-1"}},
	}}
}

// newHandMadeClaim returns a claim of no pool that asks only for newNodeClass's class.
func newHandMadeClaim(name string, annotations map[string]string) *karpv1.NodeClaim {
	return &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations},
		Spec:       karpv1.NodeClaimSpec{NodeClassRef: newPool("").Spec.Template.Spec.NodeClassRef, Requirements: []karpv1.Requirement{}},
	}
}

// dedicate taints the pool, and returns a pod that tolerates the taint and runs only in that pool.
func dedicate(pool *karpv1.NodePool) *corev1.Pod {
	pool.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: "app", Effect: corev1.TaintEffectNoSchedule}}
	pod := newPod(pool.Name, "100m")
	pod.Spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
	pod.Spec.NodeSelector = map[string]string{karpv1.LabelNodePool: pool.Name}
	return pod
}

// waitForPlanning returns once the provisioner has planned from the present state and carried the plan out.
// Its verdict on a hopeless pod shows that a pass ran, and the verdict on a second that the first pass is over.
func (c *cluster) waitForPlanning() {
	c.t.Helper()
	for range 2 {
		probe := newPod("probe", "100000")
		probe.Name, probe.GenerateName = "", "probe-"
		c.create(probe)
		c.eventually("a planning pass", func() error {
			fromTenon := func(e *corev1.Event) bool { return e.Source.Component == event.Component }
			if !slices.ContainsFunc(c.events("FailedScheduling", probe.Name), fromTenon) {
				return errors.New("no verdict on " + probe.Name)
			}
			return nil
		})
		c.delete(probe)
	}
}

func (c *cluster) wantClaimsEver(want int) {
	c.t.Helper()
	if names := c.claimHistory().names(); len(names) != want {
		c.t.Fatalf("there have been the claims %q, want %d", names, want)
	}
}

func (c *cluster) waitForReason(object client.Object, conditions *[]metav1.Condition, conditionType, reason string) (found *metav1.Condition) {
	c.t.Helper()
	c.waitFor(object, conditionType+" to be "+reason, func() bool {
		found = meta.FindStatusCondition(*conditions, conditionType)
		return found != nil && found.Reason == reason
	})
	return found
}

func (c *cluster) instanceRecords() []*corev1.ConfigMap {
	c.t.Helper()
	return listOf[*corev1.ConfigMap](c, &corev1.ConfigMapList{}, client.InNamespace(sim.Namespace), client.HasLabels{"sim.tenon.sh/node"})
}

// joinByHand creates the Node of the only instance, for a test that times the join itself.
func (c *cluster) joinByHand() *corev1.Node {
	c.t.Helper()
	var record struct{ Node *corev1.Node }
	c.must(json.Unmarshal([]byte(waitForExactly(c, 1, "instances", c.instanceRecords)[0].Data["instance.json"]), &record))
	c.create(record.Node)
	return record.Node
}

func (c *cluster) removeTaint(node *corev1.Node, key string) {
	c.t.Helper()
	c.update(node, func() {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	})
}

// wantNeverBack fails if a Node ever got a taint again after losing it.
func (c *cluster) wantNeverBack(node *corev1.Node, key string) {
	c.t.Helper()
	had, lost := false, false
	for _, v := range c.nodeHistory().of(node.Name) {
		has := nodeHasTaint(v.object, key, "")
		if has && lost {
			c.t.Fatalf("%s came back on %s", key, node.Name)
		}
		had, lost = had || has, had && !has
	}
	if !lost {
		c.t.Fatalf("%s never had and lost %s", node.Name, key)
	}
}

// admit puts a mutating webhook, served on loopback, before one operation on one resource.
func (c *cluster) admit(operation admissionregistrationv1.OperationType, resource string, judge func(admission.Request) admission.Response) {
	c.t.Helper()
	server := httptest.NewTLSServer(&admission.Webhook{
		Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response { return judge(request) }),
	})
	c.t.Cleanup(server.Close)
	c.create(&admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name: "test.tenon.sh",
			ClientConfig: admissionregistrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{operation},
				Rule:       admissionregistrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
			}},
			// The API server's own plugins run again after a mutation, and would have the last word.
			ReinvocationPolicy:      new(admissionregistrationv1.IfNeededReinvocationPolicy),
			SideEffects:             new(admissionregistrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	})
}
