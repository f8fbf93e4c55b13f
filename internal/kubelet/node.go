package kubelet

import (
	"context"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// leaseInterval is three times a real kubelet's, to save CPU. It is well within the controller manager's default grace.
const leaseInterval = 30 * time.Second

func (k *kubelet) syncNode(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	cached, err := k.nodes.Get(name.Name)
	if err != nil || !simulated(cached) {
		return 0, err
	}
	node := cached.DeepCopy()
	booting := k.remaining(node, ReadyDelayAnnotation, node.CreationTimestamp.Time)

	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}
	if metav1.HasAnnotation(node.ObjectMeta, NotReadyAnnotation) {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "KubeletNotReady", "held by "+NotReadyAnnotation
	} else if booting > 0 {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "KubeletNotReady", "held by "+ReadyDelayAnnotation
	}
	setNodeCondition(node, ready)
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		// Pressure that a person has set stays, so that it can be tried out.
		if nodeStatus(node, pressure) != corev1.ConditionTrue {
			setNodeCondition(node, corev1.NodeCondition{
				Type:   pressure,
				Status: corev1.ConditionFalse,
				Reason: "KubeletHasNo" + string(pressure),
			})
		}
	}
	k.describeMachine(&node.Status)
	k.advertiseGPUs(node)

	if !equality.Semantic.DeepEqual(cached.Status, node.Status) {
		_, err = k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	}
	return booting, err
}

// describeMachine fills in what the Node's creator left out.
func (k *kubelet) describeMachine(status *corev1.NodeStatus) {
	if internalIP(status) == "" {
		status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: k.nextAddress()})
	}
	if len(status.Capacity) == 0 && len(status.Allocatable) == 0 {
		status.Capacity = corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("4"),
			corev1.ResourceMemory: resource.MustParse("16Gi"),
			corev1.ResourcePods:   resource.MustParse("110"),
		}
		status.Allocatable = status.Capacity
	}
	if status.NodeInfo.KubeletVersion == "" {
		status.NodeInfo.KubeletVersion = "simulated"
	}
}

func internalIP(status *corev1.NodeStatus) string {
	for _, address := range status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}

func nodeStatus(node *corev1.Node, kind corev1.NodeConditionType) corev1.ConditionStatus {
	for _, c := range node.Status.Conditions {
		if c.Type == kind {
			return c.Status
		}
	}
	return ""
}

func nodeReady(node *corev1.Node) bool {
	return nodeStatus(node, corev1.NodeReady) == corev1.ConditionTrue
}

func setNodeCondition(node *corev1.Node, want corev1.NodeCondition) {
	if nodeStatus(node, want.Type) == want.Status {
		return
	}
	want.LastHeartbeatTime, want.LastTransitionTime = metav1.Now(), metav1.Now()
	node.Status.Conditions = slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == want.Type })
	node.Status.Conditions = append(node.Status.Conditions, want)
}

func (k *kubelet) renewLease(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	node, err := k.nodes.Get(name.Name)
	if err != nil || !simulated(node) {
		return 0, err
	}
	leases, now := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease), metav1.NowMicro()
	patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, now.UTC().Format(metav1.RFC3339Micro))
	_, err = leases.Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		_, err = leases.Create(ctx, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{
				Name:            node.Name,
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}},
			},
			Spec: coordinationv1.LeaseSpec{HolderIdentity: &node.Name, LeaseDurationSeconds: new(int32(40)), RenewTime: &now},
		}, metav1.CreateOptions{})
	}
	return wait.Jitter(leaseInterval, 0.1), err
}
