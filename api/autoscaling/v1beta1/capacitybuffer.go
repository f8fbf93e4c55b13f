package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KindCapacityBuffer is the kind of a CapacityBuffer.
const KindCapacityBuffer = "CapacityBuffer"

// Condition types of a CapacityBuffer.
const (
	ConditionReadyForProvisioning = "ReadyForProvisioning"
	ConditionProvisioning         = "Provisioning"
)

// CapacityBuffer keeps room for pods that do not exist yet.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=capacitybuffers,scope=Namespaced,categories=autoscaling,shortName=cb
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Strategy",type=string,JSONPath=`.spec.provisioningStrategy`
// +kubebuilder:printcolumn:name="PodTemplate",type=string,JSONPath=`.status.podTemplateRef.name`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="ConditionsType",type=string,JSONPath=`.status.conditions[*].type`
// +kubebuilder:printcolumn:name="ConditionsStatus",type=string,JSONPath=`.status.conditions[*].status`
// +kubebuilder:printcolumn:name="ConditionsReason",type=string,JSONPath=`.status.conditions[*].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CapacityBuffer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CapacityBufferSpec `json:"spec"`
	// +optional
	Status CapacityBufferStatus `json:"status,omitzero"`
}

// CapacityBufferSpec gives the shape and number of the pods to keep room for.
//
// +kubebuilder:validation:XValidation:rule="!has(self.podTemplateRef) || !has(self.scalableRef)",message="set podTemplateRef or scalableRef, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.podTemplateRef) || has(self.replicas) || has(self.limits)",message="podTemplateRef needs replicas or limits to say how many pods"
type CapacityBufferSpec struct {
	// Copied to the status; it changes nothing else.
	// +optional
	// +kubebuilder:default="buffer.x-k8s.io/active-capacity"
	ProvisioningStrategy string `json:"provisioningStrategy,omitempty"`

	// A PodTemplate that gives the pods' shape.
	// +optional
	PodTemplateRef *LocalObjectReference `json:"podTemplateRef,omitempty"`

	// A Deployment, StatefulSet or ReplicaSet that gives the pods' shape.
	// +optional
	ScalableRef *ScalableReference `json:"scalableRef,omitempty"`

	// The number of pods. With a percentage as well, the larger counts.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// The number of pods as a percentage of scalableRef's replicas, rounded up.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Percentage *int32 `json:"percentage,omitempty"`

	// The most that the pods may request in all. On its own, it sets their number.
	// +optional
	Limits corev1.ResourceList `json:"limits,omitzero"`
}

// LocalObjectReference names an object in the buffer's namespace.
type LocalObjectReference struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// ScalableReference names a workload in the buffer's namespace.
type ScalableReference struct {
	// The workload's API group; apps if empty.
	// +optional
	APIGroup string `json:"apiGroup,omitempty"`
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// CapacityBufferStatus is what a buffer resolved to.
type CapacityBufferStatus struct {
	// The number of pods that room is kept for.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// The PodTemplate in use.
	// +optional
	PodTemplateRef *LocalObjectReference `json:"podTemplateRef,omitempty"`

	// The generation of that template.
	// +optional
	PodTemplateGeneration *int64 `json:"podTemplateGeneration,omitempty"`

	// The strategy in use.
	// +optional
	ProvisioningStrategy string `json:"provisioningStrategy,omitempty"`

	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// CapacityBufferList is a list of CapacityBuffer objects.
//
// +kubebuilder:object:root=true
type CapacityBufferList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CapacityBuffer `json:"items"`
}
