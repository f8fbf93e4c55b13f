package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// KindKWOKNodeClass is the kind of a KWOKNodeClass.
const KindKWOKNodeClass = "KWOKNodeClass"

// LabelNodeClass names the class of a claim or node.
const LabelNodeClass = Group + "/kwoknodeclass"

// KWOKNodeClass holds the settings of simulated nodes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=kwoknodeclasses,scope=Cluster,categories=karpenter,shortName={kwoknc,kwokncs}
// +kubebuilder:subresource:status
type KWOKNodeClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec KWOKNodeClassSpec `json:"spec,omitzero"`
	// +optional
	// +kubebuilder:default={conditions: {{type: Ready, status: "True", reason: Ready, message: "", lastTransitionTime: "1970-01-01T00:00:00Z"}}}
	Status KWOKNodeClassStatus `json:"status,omitzero"`
}

// KWOKNodeClassSpec describes how simulated nodes behave.
type KWOKNodeClassSpec struct {
	// The wait between a launch and the Node's appearance, in the units s, m and
	// h (such as 30s).
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]+[smh])+$`
	NodeRegistrationDelay karpv1.Duration `json:"nodeRegistrationDelay,omitempty"`
}

// KWOKNodeClassStatus is a class's health. A class is Ready from its creation.
type KWOKNodeClassStatus struct {
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// KWOKNodeClassList is a list of KWOKNodeClass objects.
//
// +kubebuilder:object:root=true
type KWOKNodeClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KWOKNodeClass `json:"items"`
}
