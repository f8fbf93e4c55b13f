package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// KindNodeOverlay is the kind of a NodeOverlay.
const KindNodeOverlay = "NodeOverlay"

// NodeOverlay changes the price or extended resources assumed for instance types.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=nodeoverlays,scope=Cluster,categories=karpenter,shortName=overlays
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Weight",type=integer,priority=1,JSONPath=`.spec.weight`
type NodeOverlay struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeOverlaySpec `json:"spec"`
	// +optional
	Status NodeOverlayStatus `json:"status,omitzero"`
}

// NodeOverlaySpec says which offerings change, and how.
//
// +kubebuilder:validation:XValidation:rule="!has(self.price) || !has(self.priceAdjustment)",message="set price or priceAdjustment, not both"
type NodeOverlaySpec struct {
	// What an offering's labels, with those of the pool, must satisfy.
	// +required
	// +kubebuilder:validation:MaxItems=100
	Requirements []Requirement `json:"requirements,omitzero"`

	// The hourly price to assume, as a decimal string.
	// +optional
	// +kubebuilder:validation:Pattern=`^[0-9]+(\.[0-9]+)?$`
	Price string `json:"price,omitempty"`

	// A signed amount or percentage to add to the price, such as +0.5 or -15%.
	// +optional
	// +kubebuilder:validation:Pattern=`^([-+][0-9]*\.?[0-9]+|\+[0-9]*\.?[0-9]+%|-([0-9]{1,2}(\.[0-9]+)?|\.[0-9]+|100(\.0+)?)%)$`
	PriceAdjustment string `json:"priceAdjustment,omitempty"`

	// Extended resources that the instance types have.
	// +optional
	// +kubebuilder:validation:XValidation:rule="['cpu', 'memory', 'ephemeral-storage', 'pods'].all(r, !(r in self))",message="an overlay cannot set cpu, memory, ephemeral-storage or pods"
	Capacity corev1.ResourceList `json:"capacity,omitzero"`

	// Where overlays overlap, the one with the highest weight applies. No weight counts as 0.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	Weight *int32 `json:"weight,omitempty"`
}

// Requirement narrows the values that one label may have.
//
// +kubebuilder:validation:XValidation:rule="!(self.operator in ['In', 'NotIn']) || (has(self.values) && size(self.values) > 0)",message="operators In and NotIn need at least one entry in values"
// +kubebuilder:validation:XValidation:rule="!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || (has(self.values) && size(self.values) == 1 && self.values[0].matches('^[0-9]{1,18}$'))",message="operators Gt, Lt, Gte and Lte need exactly one value, a whole number of 0 or more"
type Requirement struct {
	// The label's key.
	Key karpv1.RequirementKey `json:"key"`

	// How the label is compared with the values.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist;Gt;Lt;Gte;Lte
	Operator corev1.NodeSelectorOperator `json:"operator"`

	// What the label is compared with.
	// +optional
	// +listType=atomic
	Values []karpv1.LabelValue `json:"values,omitzero"`
}

// NodeOverlayStatus says whether an overlay is in force.
type NodeOverlayStatus struct {
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// NodeOverlayList is a list of NodeOverlay objects.
//
// +kubebuilder:object:root=true
type NodeOverlayList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeOverlay `json:"items"`
}
