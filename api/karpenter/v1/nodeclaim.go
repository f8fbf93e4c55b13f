package v1

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// NodeClaim asks for one node and follows it from launch to removal.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=nodeclaims,scope=Cluster,categories=karpenter
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.metadata.labels.node\.kubernetes\.io/instance-type`
// +kubebuilder:printcolumn:name="Capacity",type=string,JSONPath=`.metadata.labels.karpenter\.sh/capacity-type`
// +kubebuilder:printcolumn:name="Zone",type=string,JSONPath=`.metadata.labels.topology\.kubernetes\.io/zone`
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.status.nodeName`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="ImageID",type=string,priority=1,JSONPath=`.status.imageID`
// +kubebuilder:printcolumn:name="ID",type=string,priority=1,JSONPath=`.status.providerID`
// +kubebuilder:printcolumn:name="NodePool",type=string,priority=1,JSONPath=`.metadata.labels.karpenter\.sh/nodepool`
// +kubebuilder:printcolumn:name="NodeClass",type=string,priority=1,JSONPath=`.spec.nodeClassRef.name`
// +kubebuilder:printcolumn:name="Drifted",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
type NodeClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a NodeClaim's spec cannot change; create another claim"
	Spec NodeClaimSpec `json:"spec"`
	// +optional
	Status NodeClaimStatus `json:"status,omitzero"`
}

// NodeClaimSpec describes the node that is wanted.
type NodeClaimSpec struct {
	// The node class that holds the cloud's settings for the node.
	NodeClassRef NodeClassReference `json:"nodeClassRef"`

	// What the node's labels must satisfy. Entries for one key all apply.
	// +required
	// +kubebuilder:validation:MaxItems=100
	Requirements []Requirement `json:"requirements,omitzero"`

	// Taints of the node, which pods must tolerate.
	// +optional
	// +kubebuilder:validation:items:XValidation:rule="self.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute']",message="effect must be NoSchedule, PreferNoSchedule or NoExecute"
	// +kubebuilder:validation:items:XValidation:rule="size(self.key) > 0",message="key must not be empty"
	Taints []corev1.Taint `json:"taints,omitzero"`

	// Taints that the node starts with and that something else removes, such as
	// a network agent. Pods need not tolerate them.
	// +optional
	// +kubebuilder:validation:items:XValidation:rule="self.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute']",message="effect must be NoSchedule, PreferNoSchedule or NoExecute"
	// +kubebuilder:validation:items:XValidation:rule="size(self.key) > 0",message="key must not be empty"
	StartupTaints []corev1.Taint `json:"startupTaints,omitzero"`

	// The age at which the node is replaced, in the units s, m and h (such as
	// 720h), or Never.
	// +optional
	// +kubebuilder:default="720h"
	// +kubebuilder:validation:Pattern=`^(([0-9]+[smh])+|Never)$`
	ExpireAfter Duration `json:"expireAfter,omitempty"`

	// The longest that a drain may take, in the units s, m and h (such as 48h).
	// Pods are deleted in time to meet it, whatever protects them. Without it a
	// drain has no deadline.
	// +optional
	// +kubebuilder:validation:Pattern=`^([0-9]+[smh])+$`
	TerminationGracePeriod Duration `json:"terminationGracePeriod,omitempty"`

	// +optional
	Resources ResourceRequirements `json:"resources,omitzero"`
}

// ResourceRequirements is the room that a node must have.
type ResourceRequirements struct {
	// The least that the node must have allocatable.
	// +optional
	Requests corev1.ResourceList `json:"requests,omitzero"`
}

// NodeClassReference names a cluster-scoped node class.
type NodeClassReference struct {
	// The class's API group, without a version, such as karpenter.k8s.aws.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:Pattern=`^[^/]*$`
	Group string `json:"group"`

	// The class's kind, such as EC2NodeClass.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`

	// The class's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// LabelKey returns the key of the label that names the class on claims and nodes.
func (r NodeClassReference) LabelKey() string {
	return r.Group + "/" + strings.ToLower(r.Kind)
}

// GroupKind returns the group and kind of the class.
func (r NodeClassReference) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// NodeClaimStatus is what has become of a claim.
type NodeClaimStatus struct {
	// The cloud's ID for the instance, which pairs the claim with its Node.
	// +optional
	ProviderID string `json:"providerID,omitempty"`

	// The Node's name, once it is registered.
	// +optional
	NodeName string `json:"nodeName,omitempty"`

	// The image that the instance started from.
	// +optional
	ImageID string `json:"imageID,omitempty"`

	// The node's capacity, as estimated at launch.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// The part of the capacity that pods can use, as estimated at launch.
	// +optional
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`

	// The stages reached. Ready sums up Launched, Registered and Initialized.
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// When a pod other than a DaemonSet's last came to the node or left it.
	// +optional
	LastPodEventTime metav1.Time `json:"lastPodEventTime,omitzero"`
}

// NodeClaimList is a list of NodeClaims.
//
// +kubebuilder:object:root=true
type NodeClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeClaim `json:"items"`
}
