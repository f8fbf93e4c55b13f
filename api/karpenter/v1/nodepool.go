package v1

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodePool says which nodes may be launched, how many, and when they may be removed.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=nodepools,scope=Cluster,categories=karpenter
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.nodes
// +kubebuilder:printcolumn:name="NodeClass",type=string,JSONPath=`.spec.template.spec.nodeClassRef.name`
// +kubebuilder:printcolumn:name="Nodes",type=string,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Weight",type=integer,priority=1,JSONPath=`.spec.weight`
// +kubebuilder:printcolumn:name="CPU",type=string,priority=1,JSONPath=`.status.resources.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,priority=1,JSONPath=`.status.resources.memory`
type NodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodePoolSpec `json:"spec"`
	// +optional
	Status NodePoolStatus `json:"status,omitzero"`
}

// NodePoolSpec describes a pool's nodes and bounds them.
//
// +kubebuilder:validation:XValidation:rule="has(self.replicas) == has(oldSelf.replicas)",message="replicas cannot be added to a pool or removed from it; create another pool"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.weight)",message="a pool with replicas cannot have a weight; remove one of them"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.limits) || size(self.limits) == ('nodes' in self.limits ? 1 : 0)",message="a pool with replicas can limit only nodes; remove the other limits"
type NodePoolSpec struct {
	Template NodeClaimTemplate `json:"template"`

	// +optional
	// +kubebuilder:default={consolidateAfter: "0s"}
	Disruption Disruption `json:"disruption,omitzero"`

	// The most capacity that the pool's nodes may add up to, by resource. The
	// name "nodes" bounds their number.
	// +optional
	Limits corev1.ResourceList `json:"limits,omitzero"`

	// Pools with a higher weight are tried first. No weight counts as 0.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Weight *int32 `json:"weight,omitempty"`

	// Makes the pool static: it has this many nodes, whatever pods there are.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Replicas *int64 `json:"replicas,omitempty"`
}

// NodeClaimTemplate is what the pool's claims are made from.
type NodeClaimTemplate struct {
	// +optional
	Metadata TemplateMetadata      `json:"metadata,omitzero"`
	Spec     NodeClaimTemplateSpec `json:"spec"`
}

// TemplateMetadata is copied to each claim and node of a pool.
type TemplateMetadata struct {
	// Labels of the node. Pods may select on them.
	// +optional
	// +kubebuilder:validation:MaxProperties=100
	// +kubebuilder:validation:XValidation:rule="!('kubernetes.io/hostname' in self)",message="kubernetes.io/hostname differs from node to node and cannot be set by a pool"
	// +kubebuilder:validation:XValidation:rule="self.all(k, k == 'karpenter.sh/capacity-type' || !(k.startsWith('karpenter.sh/') || k.contains('.karpenter.sh/')))",message="the karpenter.sh domain is reserved; use karpenter.sh/capacity-type or a domain of your own"
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.startsWith('karpenter.k8s.aws/') ? k.substring(18) in ['ec2nodeclass', 'instance-family', 'instance-size', 'instance-category', 'instance-generation', 'instance-capability-flex', 'instance-cpu', 'instance-memory', 'instance-cpu-manufacturer', 'instance-cpu-sustained-clock-speed-mhz', 'instance-hypervisor', 'instance-encryption-in-transit-supported', 'nitro-sandbox', 'instance-local-nvme', 'instance-ebs-bandwidth', 'instance-network-bandwidth', 'instance-gpu-name', 'instance-gpu-manufacturer', 'instance-gpu-count', 'instance-gpu-memory', 'instance-accelerator-name', 'instance-accelerator-manufacturer', 'instance-accelerator-count', 'instance-tenancy', 'capacity-reservation-id', 'capacity-reservation-type', 'capacity-reservation-interruptible', 'placement-group-id', 'placement-group-partition'] : !k.contains('.karpenter.k8s.aws/'))",message="the karpenter.k8s.aws domain is reserved for its well-known labels; check the spelling or use a domain of your own"
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.startsWith('karpenter.kwok.sh/') ? k.substring(18) in ['kwoknodeclass', 'instance-cpu', 'instance-memory', 'instance-family', 'instance-size'] : !k.contains('.karpenter.kwok.sh/'))",message="the karpenter.kwok.sh domain is reserved for its well-known labels; check the spelling or use a domain of your own"
	Labels map[string]LabelValue `json:"labels,omitzero"`

	// Annotations of the node.
	// +optional
	Annotations map[string]string `json:"annotations,omitzero"`
}

// DeepCopyInto copies m into out. It is not generated because controller-gen
// cannot copy a map whose values have an alias type.
func (m *TemplateMetadata) DeepCopyInto(out *TemplateMetadata) {
	*out = TemplateMetadata{Labels: maps.Clone(m.Labels), Annotations: maps.Clone(m.Annotations)}
}

// NodeClaimTemplateSpec describes the nodes of a pool.
type NodeClaimTemplateSpec struct {
	// The node class that holds the cloud's settings for the node.
	// +kubebuilder:validation:XValidation:rule="self.group == oldSelf.group && self.kind == oldSelf.kind",message="the group and kind of a pool's node class cannot change; create another pool"
	NodeClassRef NodeClassReference `json:"nodeClassRef"`

	// What the node's labels must satisfy. Entries for one key all apply, and []
	// allows every instance type.
	// +required
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:XValidation:rule="self.key != 'karpenter.sh/nodepool'",message="karpenter.sh/nodepool is always the pool's own name; remove this requirement"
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
}

// Disruption says when a pool's nodes may be removed by choice, and how many at once.
type Disruption struct {
	// Which nodes may be removed to save money.
	// +optional
	// +kubebuilder:default=WhenEmptyOrUnderutilized
	ConsolidationPolicy ConsolidationPolicy `json:"consolidationPolicy,omitempty"`

	// How long a node is left alone after a pod came or went, in the units s, m
	// and h (such as 5m or 24h). With the value Never, even empty nodes are kept.
	// +optional
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:Pattern=`^(([0-9]+[smh])+|Never)$`
	ConsolidateAfter Duration `json:"consolidateAfter,omitempty"`

	// Bounds on how many nodes may be leaving at once. The tightest active one
	// applies, and [] sets no bound.
	// +optional
	// +kubebuilder:default={{nodes: "10%"}}
	// +kubebuilder:validation:MaxItems=50
	Budgets []Budget `json:"budgets,omitzero"`
}

// ConsolidationPolicy chooses the nodes that may be removed to save money.
//
// +kubebuilder:validation:Enum=WhenEmpty;WhenEmptyOrUnderutilized;Balanced
type ConsolidationPolicy string

// The consolidation policies.
const (
	ConsolidationPolicyWhenEmpty                ConsolidationPolicy = "WhenEmpty"
	ConsolidationPolicyWhenEmptyOrUnderutilized ConsolidationPolicy = "WhenEmptyOrUnderutilized"
	ConsolidationPolicyBalanced                 ConsolidationPolicy = "Balanced"
)

// Budget bounds the number of a pool's nodes that may be leaving at once.
//
// +kubebuilder:validation:XValidation:rule="has(self.schedule) == has(self.duration)",message="schedule and duration go together; set both or neither"
type Budget struct {
	// A number of nodes, or a percentage of the pool's that is rounded up, as a
	// string: "5" or "10%".
	// +optional
	// +kubebuilder:default="10%"
	// +kubebuilder:validation:Pattern=`^([0-9]+|([0-9]{1,2}|100)%)$`
	Nodes string `json:"nodes,omitempty"`

	// The reasons that the budget covers. Without the field it covers them all.
	// +optional
	// +listType=set
	Reasons []DisruptionReason `json:"reasons,omitzero"`

	// When the budget becomes active, in UTC: five cron fields or a name such as
	// @daily. Without a schedule it is always active.
	// +optional
	// +kubebuilder:validation:Pattern=`^(@(annually|yearly|monthly|weekly|daily|midnight|hourly)|\s*\S+(\s+\S+){4}\s*)$`
	Schedule string `json:"schedule,omitempty"`

	// How long the budget stays active each time, in hours and minutes: 8h, 30m or 1h30m.
	// +optional
	// +kubebuilder:validation:Pattern=`^([0-9]+h|[0-9]+m|[0-9]+h[0-9]+m)(0s)?$`
	Duration Duration `json:"duration,omitempty"`
}

// DisruptionReason is why a node is removed by choice.
//
// +kubebuilder:validation:Enum=Underutilized;Empty;Drifted
type DisruptionReason string

// The reasons for voluntary disruption.
const (
	DisruptionReasonEmpty         DisruptionReason = "Empty"
	DisruptionReasonUnderutilized DisruptionReason = "Underutilized"
	DisruptionReasonDrifted       DisruptionReason = "Drifted"
)

// NodePoolStatus is a pool's present size and health.
type NodePoolStatus struct {
	// The capacity of the pool's nodes, leaving out those being removed.
	// +optional
	Resources corev1.ResourceList `json:"resources,omitempty"`

	// The number of those nodes.
	// +optional
	// +kubebuilder:default=0
	Nodes int64 `json:"nodes"`

	// The generation of the node class that the conditions speak of.
	// +optional
	NodeClassObservedGeneration int64 `json:"nodeClassObservedGeneration,omitempty"`

	// The pool's health. Ready sums up ValidationSucceeded and NodeClassReady.
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// NodePoolList is a list of NodePools.
//
// +kubebuilder:object:root=true
type NodePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodePool `json:"items"`
}
