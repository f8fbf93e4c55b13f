package v1

import corev1 "k8s.io/api/core/v1"

// Operators that a Requirement may use besides those of Kubernetes.
const (
	NodeSelectorOpGte corev1.NodeSelectorOperator = "Gte"
	NodeSelectorOpLte corev1.NodeSelectorOperator = "Lte"
)

// Requirement narrows the values that one node label may have.
//
// +kubebuilder:validation:XValidation:rule="self.operator != 'In' || (has(self.values) && size(self.values) > 0)",message="operator In needs at least one entry in values"
// +kubebuilder:validation:XValidation:rule="!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || (has(self.values) && size(self.values) == 1 && self.values[0].matches('^[0-9]{1,18}$'))",message="operators Gt, Lt, Gte and Lte need exactly one value, a whole number of 0 or more"
// +kubebuilder:validation:XValidation:rule="self.operator != 'In' || !has(self.minValues) || !has(self.values) || size(self.values) >= self.minValues",message="minValues is larger than the number of values; list more values or lower it"
type Requirement struct {
	// The label's key.
	Key RequirementKey `json:"key"`

	// How the label is compared with the values. NotIn and DoesNotExist also
	// match a node that lacks the label.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist;Gt;Lt;Gte;Lte
	Operator corev1.NodeSelectorOperator `json:"operator"`

	// What the label is compared with.
	// +optional
	// +listType=atomic
	Values []LabelValue `json:"values,omitzero"`

	// The instance types offered at a launch must have at least this many
	// different values of the label between them.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=50
	MinValues *int `json:"minValues,omitempty"`
}

// RequirementKey is a label key that a requirement may name.
//
// +kubebuilder:validation:MaxLength=316
// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
// +kubebuilder:validation:XValidation:rule="self != 'kubernetes.io/hostname'",message="kubernetes.io/hostname is not known before a node exists and cannot be required"
// +kubebuilder:validation:XValidation:rule="self in ['karpenter.sh/capacity-type', 'karpenter.sh/nodepool'] || !(self.startsWith('karpenter.sh/') || self.contains('.karpenter.sh/'))",message="the karpenter.sh domain is reserved; use karpenter.sh/capacity-type or a domain of your own"
// +kubebuilder:validation:XValidation:rule="self.startsWith('karpenter.k8s.aws/') ? self.substring(18) in ['ec2nodeclass', 'instance-family', 'instance-size', 'instance-category', 'instance-generation', 'instance-capability-flex', 'instance-cpu', 'instance-memory', 'instance-cpu-manufacturer', 'instance-cpu-sustained-clock-speed-mhz', 'instance-hypervisor', 'instance-encryption-in-transit-supported', 'nitro-sandbox', 'instance-local-nvme', 'instance-ebs-bandwidth', 'instance-network-bandwidth', 'instance-gpu-name', 'instance-gpu-manufacturer', 'instance-gpu-count', 'instance-gpu-memory', 'instance-accelerator-name', 'instance-accelerator-manufacturer', 'instance-accelerator-count', 'instance-tenancy', 'capacity-reservation-id', 'capacity-reservation-type', 'capacity-reservation-interruptible', 'placement-group-id', 'placement-group-partition'] : !self.contains('.karpenter.k8s.aws/')",message="the karpenter.k8s.aws domain is reserved for its well-known labels; check the spelling or use a domain of your own"
// +kubebuilder:validation:XValidation:rule="self.startsWith('karpenter.kwok.sh/') ? self.substring(18) in ['kwoknodeclass', 'instance-cpu', 'instance-memory', 'instance-family', 'instance-size'] : !self.contains('.karpenter.kwok.sh/')",message="the karpenter.kwok.sh domain is reserved for its well-known labels; check the spelling or use a domain of your own"
type RequirementKey = string

// LabelValue is the value of a label.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue = string
