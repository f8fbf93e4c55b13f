package v1

import "k8s.io/apimachinery/pkg/api/resource"

// BlockDeviceMapping attaches one EBS volume.
type BlockDeviceMapping struct {
	// The device, such as /dev/xvda.
	// +kubebuilder:validation:MinLength=1
	DeviceName string `json:"deviceName"`

	// Marks the disk that holds the kubelet's data.
	// +optional
	RootVolume bool `json:"rootVolume,omitempty"`

	// +required
	EBS *BlockDevice `json:"ebs,omitempty"`
}

// BlockDevice describes an EBS volume.
//
// +kubebuilder:validation:XValidation:rule="has(self.snapshotID) || has(self.volumeSize)",message="set volumeSize or snapshotID"
// +kubebuilder:validation:XValidation:rule="!has(self.volumeInitializationRate) || (has(self.snapshotID) && size(self.snapshotID) > 0)",message="volumeInitializationRate needs a snapshotID"
type BlockDevice struct {
	// Whether the volume is deleted with its instance.
	// +optional
	DeleteOnTermination *bool `json:"deleteOnTermination,omitempty"`

	// Whether the volume is encrypted.
	// +optional
	Encrypted *bool `json:"encrypted,omitempty"`

	// Provisioned operations a second.
	// +optional
	IOPS *int64 `json:"iops,omitempty"`

	// Provisioned throughput, in MiB/s.
	// +optional
	Throughput *int64 `json:"throughput,omitempty"`

	// The KMS key that encrypts the volume.
	// +optional
	KMSKeyID string `json:"kmsKeyID,omitempty"`

	// The snapshot that the volume is made from.
	// +optional
	SnapshotID string `json:"snapshotID,omitempty"`

	// A whole number of Gi (up to 59000), G (64000), Ti (58) or T (64).
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Pattern=`^(([1-9][0-9]{0,3}|[1-4][0-9]{4}|5[0-8][0-9]{3}|59000)Gi|([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-3][0-9]{3}|64000)G|([1-9]|[1-4][0-9]|5[0-8])Ti|([1-9]|[1-5][0-9]|6[0-4])T)$`
	VolumeSize *resource.Quantity `json:"volumeSize,omitempty"`

	// The kind of volume.
	// +optional
	// +kubebuilder:validation:Enum=standard;io1;io2;gp2;gp3;sc1;st1
	VolumeType string `json:"volumeType,omitempty"`

	// How fast the snapshot is read into the volume, in MiB/s.
	// +optional
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=300
	VolumeInitializationRate *int32 `json:"volumeInitializationRate,omitempty"`
}

// InstanceStorePolicy says what an instance's local disks are used for.
//
// +kubebuilder:validation:Enum=RAID0
type InstanceStorePolicy string

// InstanceStorePolicyRAID0 stripes the local disks and puts ephemeral storage on them.
const InstanceStorePolicyRAID0 InstanceStorePolicy = "RAID0"

// MetadataOptions configures an instance's metadata service.
type MetadataOptions struct {
	// Whether the service answers at all.
	// +optional
	// +kubebuilder:default=enabled
	// +kubebuilder:validation:Enum=enabled;disabled
	HTTPEndpoint string `json:"httpEndpoint,omitempty"`

	// Whether it answers over IPv6.
	// +optional
	// +kubebuilder:default=disabled
	// +kubebuilder:validation:Enum=enabled;disabled
	HTTPProtocolIPv6 string `json:"httpProtocolIPv6,omitempty"`

	// How many network hops a token may travel. 1 keeps it from pods that have
	// their own network.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	HTTPPutResponseHopLimit *int64 `json:"httpPutResponseHopLimit,omitempty"`

	// Whether requests need a token (IMDSv2).
	// +optional
	// +kubebuilder:default=required
	// +kubebuilder:validation:Enum=required;optional
	HTTPTokens string `json:"httpTokens,omitempty"`
}

// NetworkInterface is one interface attached at launch.
type NetworkInterface struct {
	// The network card, counted from 0.
	// +kubebuilder:validation:Minimum=0
	NetworkCardIndex int32 `json:"networkCardIndex"`

	// The position on the card, counted from 0.
	// +kubebuilder:validation:Minimum=0
	DeviceIndex int32 `json:"deviceIndex"`

	InterfaceType InterfaceType `json:"interfaceType"`
}

// InterfaceType is a kind of network interface.
//
// +kubebuilder:validation:Enum=interface;efa-only
type InterfaceType string

// The kinds of network interface.
const (
	InterfaceTypeInterface InterfaceType = "interface"
	InterfaceTypeEFAOnly   InterfaceType = "efa-only"
)

// ConnectionTracking sets how many seconds an idle connection is remembered.
//
// +kubebuilder:validation:XValidation:rule="has(self.tcpEstablishedTimeout) || has(self.udpStreamTimeout) || has(self.udpTimeout)",message="set one of tcpEstablishedTimeout, udpStreamTimeout and udpTimeout"
type ConnectionTracking struct {
	// For established TCP connections.
	// +optional
	// +kubebuilder:validation:Minimum=60
	// +kubebuilder:validation:Maximum=432000
	TCPEstablishedTimeout *int32 `json:"tcpEstablishedTimeout,omitempty"`

	// For UDP flows with more than one exchange.
	// +optional
	// +kubebuilder:validation:Minimum=60
	// +kubebuilder:validation:Maximum=180
	UDPStreamTimeout *int32 `json:"udpStreamTimeout,omitempty"`

	// For other UDP flows.
	// +optional
	// +kubebuilder:validation:Minimum=30
	// +kubebuilder:validation:Maximum=60
	UDPTimeout *int32 `json:"udpTimeout,omitempty"`
}

// CPUOptions configures an instance's processor.
type CPUOptions struct {
	// Whether the instance can run virtual machines of its own.
	// +optional
	// +kubebuilder:validation:Enum=enabled;disabled
	NestedVirtualization string `json:"nestedVirtualization,omitempty"`
}
