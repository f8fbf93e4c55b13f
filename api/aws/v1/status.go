package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EC2NodeClassStatus is what a class's selectors found.
type EC2NodeClassStatus struct {
	// The selected subnets, those with the most free addresses first.
	// +optional
	Subnets []Subnet `json:"subnets,omitempty"`

	// The selected security groups.
	// +optional
	SecurityGroups []SecurityGroup `json:"securityGroups,omitempty"`

	// The selected images, newest first.
	// +optional
	AMIs []AMI `json:"amis,omitempty"`

	// The selected capacity reservations.
	// +optional
	CapacityReservations []CapacityReservation `json:"capacityReservations,omitempty"`

	// The instance profile in use.
	// +optional
	InstanceProfile string `json:"instanceProfile,omitempty"`

	// The class's health. Launches need Ready to be True.
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Subnet is a subnet and its zone.
type Subnet struct {
	ID   string `json:"id"`
	Zone string `json:"zone"`
	// +optional
	ZoneID string `json:"zoneID,omitempty"`
}

// SecurityGroup identifies a security group.
type SecurityGroup struct {
	ID string `json:"id"`
	// +optional
	Name string `json:"name,omitempty"`
}

// AMI is an image and the instance types that it suits.
type AMI struct {
	ID string `json:"id"`
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Deprecated bool `json:"deprecated,omitempty"`
	// What an instance type's labels must satisfy to use the image.
	Requirements []corev1.NodeSelectorRequirement `json:"requirements"`
}

// CapacityReservation is capacity held for one instance type in one zone.
type CapacityReservation struct {
	ID               string `json:"id"`
	AvailabilityZone string `json:"availabilityZone"`
	InstanceType     string `json:"instanceType"`
	OwnerID          string `json:"ownerID"`

	// +kubebuilder:validation:Enum=open;targeted
	InstanceMatchCriteria string `json:"instanceMatchCriteria"`

	// When the reservation ends, if it does.
	// +optional
	EndTime *metav1.Time `json:"endTime,omitempty"`

	// Whether its owner can take the capacity back.
	// +optional
	Interruptible bool `json:"interruptible,omitempty"`

	// +optional
	// +kubebuilder:default=default
	// +kubebuilder:validation:Enum=default;capacity-block
	ReservationType string `json:"reservationType,omitempty"`

	// +optional
	// +kubebuilder:default=active
	// +kubebuilder:validation:Enum=active;expiring
	State string `json:"state,omitempty"`
}
