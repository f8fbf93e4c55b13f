package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

func (c *cluster) helm(args ...string) string {
	c.t.Helper()
	cmd := exec.Command(filepath.Join(repoRoot, "hack/helm"), append(args, "--namespace=scaling", "--kubeconfig="+c.sandbox.AdminKubeconfig())...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("helm %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (c *cluster) waitForRight(user, verb, resource string, want bool) {
	c.t.Helper()
	c.eventually(fmt.Sprintf("the right to %s %s to be %t", verb, resource, want), func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: resource},
		}}
		c.create(review)
		if review.Status.Allowed != want {
			return fmt.Errorf("it is %t", !want)
		}
		return nil
	})
}

// No container runs in the sandbox, so the test starts the binary with the Deployment's arguments.
func TestTheChartGoesFromShadowToActiveAndLeavesTheCRDs(t *testing.T) {
	c := newCluster(t)
	const user = "system:serviceaccount:scaling:scaler"
	chart, overlays := filepath.Join(repoRoot, "deploy/chart"), &unstructured.Unstructured{}
	overlays.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	overlays.SetName("nodeoverlays.karpenter.sh")
	c.delete(overlays)
	c.waitForGone(overlays)
	own := newNode("own")
	own.Labels[karpv1.LabelNodePool] = "default"
	nodes := []*corev1.Node{own, newNode("system-a"), newNode("system-b")}
	for _, node := range nodes {
		node.Labels[corev1.LabelOSStable] = "linux"
		c.create(node)
	}
	c.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "scaling", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}})

	c.helm("install", "scaler", chart, "--set=clusterName=shop,shadow=true,monitoring.dashboard=true")
	c.waitForRight(user, "list", "pods", true)
	c.waitForRight(user, "patch", "nodes", false)
	c.waitForRight(user, "patch", "pods", false)

	c.helm("upgrade", "scaler", chart, "--wait", "--set=clusterName=shop,featureGates.NodeRepair=true,featureGates.ReservedCapacity=false,env[0].name=MEMORY_LIMIT")
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: "scaler-reservations"}}
	c.refresh(binding)
	c.refresh(&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: binding.Spec.PolicyName}})
	c.waitForRight(user, "patch", "nodes", true)
	c.waitForRight(user, "list", "secrets", false)
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "scaling", Name: "scaler"}}
	c.waitFor(deployment, "two replicas", func() bool { return deployment.Status.UpdatedReplicas == 2 && deployment.Status.ReadyReplicas == 2 })
	if slices.ContainsFunc(c.podHistory(), func(v observed[*corev1.Pod]) bool { return v.object.Spec.NodeName == own.Name }) {
		t.Error("a replica ran on a node of a pool")
	}
	args := slices.Concat(deployment.Spec.Template.Spec.Containers[0].Args[1:], []string{"--cloud=sim", "--metrics-port=0"})
	c.delete(nodes[0], nodes[1], nodes[2])
	c.startTenon(args...).kill()

	monitored := c.helm("template", "scaler", chart, "--set=clusterName=shop,monitoring.labels.team=ops", "--api-versions=monitoring.coreos.com/v1")
	if !strings.Contains(monitored, "kind: ServiceMonitor") || !strings.Contains(monitored, "alert: TenonIsNotLeading") {
		t.Errorf("nothing is made for the Prometheus Operator:\n%s", monitored)
	}
	c.helm("uninstall", "scaler")
	c.refresh(overlays)
	if overlays.GetDeletionTimestamp() != nil {
		t.Error("a CRD that the chart installed went with it")
	}
}
