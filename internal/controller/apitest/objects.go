package apitest

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

// Pool is the pool that RunningNode's claims are labelled with.
const Pool = "default"

// ClassKinds returns the kind of RunningNode's node class, for a fake cloud to serve.
func ClassKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{{Group: "karpenter.kwok.sh", Version: "v1alpha1", Kind: "KWOKNodeClass"}}
}

// RunningNode returns a claim that was initialized at a time, and its ready Node. The two share a name.
func RunningNode(name string, initialized time.Time) (*karpv1.NodeClaim, *corev1.Node) {
	class := karpv1.NodeClassReference{Group: ClassKinds()[0].Group, Kind: ClassKinds()[0].Kind, Name: "default"}
	claim := &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Name:              name,
			CreationTimestamp: metav1.NewTime(initialized.Add(-time.Minute)),
			Labels:            map[string]string{karpv1.LabelNodePool: Pool, class.LabelKey(): class.Name},
			Finalizers:        []string{karpv1.TerminationFinalizer},
		},
		Spec:   karpv1.NodeClaimSpec{NodeClassRef: class},
		Status: karpv1.NodeClaimStatus{ProviderID: "test://" + name, NodeName: name},
	}
	for _, stage := range []string{karpv1.ConditionLaunched, karpv1.ConditionRegistered, karpv1.ConditionInitialized} {
		lifecycle.ClaimConditions(claim).Set(lifecycle.True(stage), initialized)
	}
	node := &corev1.Node{ObjectMeta: *claim.ObjectMeta.DeepCopy(), Spec: corev1.NodeSpec{ProviderID: claim.Status.ProviderID}}
	node.Labels[karpv1.LabelRegistered], node.Labels[karpv1.LabelInitialized] = "true", "true"
	node.OwnerReferences = []metav1.OwnerReference{{APIVersion: karpv1.Group + "/v1", Kind: karpv1.KindNodeClaim, Name: name}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return claim, node
}

// RunningPod returns an ordinary pod on a node.
func RunningPod(name, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Annotations: map[string]string{}},
		Spec:       corev1.PodSpec{NodeName: node},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

// DaemonPod returns a DaemonSet's pod on a node.
func DaemonPod(name, node string) *corev1.Pod {
	pod := RunningPod(name, node)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: name}}
	return pod
}
