package e2e

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/kubelet"
)

// The builders return plain objects, on which a test sets what matters to it before it creates them. Workloads are
// in the default namespace, and their pods are labelled app=<name>.
const appLabel = "app"

// newNodeClass returns the KWOKNodeClass that newPool refers to.
func newNodeClass() *kwokv1alpha1.KWOKNodeClass {
	return &kwokv1alpha1.KWOKNodeClass{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
}

// newPool returns a pool of on-demand Linux nodes that keeps its empty nodes until a test sets ConsolidateAfter.
// Its template's annotations reach its Nodes, which is the way to steer their kubelet.
func newPool(name string) *karpv1.NodePool {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pool.Spec.Template.Metadata.Annotations = map[string]string{}
	pool.Spec.Template.Spec.NodeClassRef = karpv1.NodeClassReference{Group: "karpenter.kwok.sh", Kind: "KWOKNodeClass", Name: "default"}
	pool.Spec.Template.Spec.Requirements = []karpv1.Requirement{
		{Key: karpv1.LabelCapacityType, Operator: corev1.NodeSelectorOpIn, Values: []string{karpv1.CapacityTypeOnDemand}},
		{Key: corev1.LabelOSStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"linux"}},
	}
	pool.Spec.Disruption = karpv1.Disruption{
		ConsolidationPolicy: karpv1.ConsolidationPolicyWhenEmpty,
		ConsolidateAfter:    karpv1.Never,
		Budgets:             []karpv1.Budget{{Nodes: "100%"}},
	}
	return pool
}

func newPod(name, cpu string) *corev1.Pod {
	template := podTemplate(name, cpu)
	template.Name, template.Namespace = name, metav1.NamespaceDefault
	return &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
}

func newDeployment(name string, replicas int32, cpu string) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: appSelector(name), Template: podTemplate(name, cpu)},
	}
}

// newDaemon returns a DaemonSet of ordinary priority that tolerates nothing.
func newDaemon(name, cpu string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault},
		Spec:       appsv1.DaemonSetSpec{Selector: appSelector(name), Template: podTemplate(name, cpu)},
	}
}

// newAgent returns a DaemonSet whose pods tolerate a startup taint, and remove it once when they start.
func newAgent(name, taintKey string) *appsv1.DaemonSet {
	agent := newDaemon(name, "10m")
	agent.Spec.Template.Annotations[kubelet.RemovesTaintAnnotation] = taintKey
	agent.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: taintKey, Operator: corev1.TolerationOpExists}}
	return agent
}

// newNode returns a simulated Node with four CPUs that Tenon does not own.
func newNode(name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name:        name,
		Labels:      map[string]string{corev1.LabelHostname: name},
		Annotations: map[string]string{kubelet.FakeNodeAnnotation: kubelet.FakeNodeValue},
	}}
	// As a kubelet does. Kubernetes would lift the not-ready taint from a Node that has no Ready condition.
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
	return node
}

func appSelector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: name}}
}

func podTemplate(name, cpu string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{appLabel: name}, Annotations: map[string]string{}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name:      "main",
			Image:     "pause",
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}},
		}}},
	}
}

// nodeHasTaint reports whether the node has a taint with the key, and with the effect unless that is "".
func nodeHasTaint(node *corev1.Node, key string, effect corev1.TaintEffect) bool {
	for _, taint := range node.Spec.Taints {
		if taint.Key == key && (effect == "" || taint.Effect == effect) {
			return true
		}
	}
	return false
}

func isDeleted[T client.Object](object T) bool { return object.GetDeletionTimestamp() != nil }

func hasDisruptedTaint(node *corev1.Node) bool {
	return nodeHasTaint(node, karpv1.TaintKeyDisrupted, corev1.TaintEffectNoSchedule)
}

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
