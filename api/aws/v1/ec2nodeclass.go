package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EC2NodeClass holds the AWS settings that nodes are launched with.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=ec2nodeclasses,scope=Cluster,categories=karpenter,shortName={ec2nc,ec2ncs}
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Role",type=string,priority=1,JSONPath=`.spec.role`
type EC2NodeClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec EC2NodeClassSpec `json:"spec"`
	// +optional
	Status EC2NodeClassStatus `json:"status,omitzero"`
}

// EC2NodeClassSpec describes the instances of a class. In each list of selector
// terms, a resource is selected if it matches every field of some term.
//
// +kubebuilder:validation:XValidation:rule="has(self.role) != has(self.instanceProfile)",message="set exactly one of role and instanceProfile"
// +kubebuilder:validation:XValidation:rule="has(self.amiFamily) || self.amiSelectorTerms.exists(t, has(t.alias))",message="set amiFamily, or select the AMI with an alias such as al2023@latest"
// +kubebuilder:validation:XValidation:rule="!has(self.amiFamily) || self.amiFamily == 'Custom' || self.amiSelectorTerms.all(t, !has(t.alias) || t.alias.startsWith(self.amiFamily.lowerAscii() + '@'))",message="amiFamily differs from the alias's family; remove it, make them agree, or use Custom"
type EC2NodeClassSpec struct {
	// The subnets that instances may be launched in.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	SubnetSelectorTerms []SubnetSelectorTerm `json:"subnetSelectorTerms"`

	// The security groups of an instance. Every match is attached.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	SecurityGroupSelectorTerms []SecurityGroupSelectorTerm `json:"securityGroupSelectorTerms"`

	// The images that instances may start from.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:XValidation:rule="size(self) == 1 || self.all(t, !has(t.alias))",message="an alias must be the only term; remove the others"
	AMISelectorTerms []AMISelectorTerm `json:"amiSelectorTerms"`

	// The kind of image, which decides the format of the user data and the
	// default disks. An alias implies it.
	// +optional
	AMIFamily AMIFamily `json:"amiFamily,omitempty"`

	// The IAM role of the nodes, for which an instance profile is made.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Role string `json:"role,omitempty"`

	// An existing instance profile, in place of a role.
	// +optional
	// +kubebuilder:validation:MinLength=1
	InstanceProfile string `json:"instanceProfile,omitempty"`

	// The capacity reservations that instances may use.
	// +optional
	// +kubebuilder:validation:MaxItems=30
	CapacityReservationSelectorTerms []CapacityReservationSelectorTerm `json:"capacityReservationSelectorTerms,omitzero"`

	// +optional
	PlacementGroupSelector *PlacementGroupSelector `json:"placementGroupSelector,omitempty"`

	// User data to merge with the generated one, in the family's format. The
	// Custom family uses it as it is.
	// +optional
	UserData *string `json:"userData,omitempty"`

	// Tags for instances and the resources made with them.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!('' in self)",message="a tag's key must not be empty"
	// +kubebuilder:validation:XValidation:rule="['eks:eks-cluster-name', 'karpenter.sh/nodepool', 'karpenter.sh/nodeclaim', 'karpenter.k8s.aws/ec2nodeclass'].all(k, !(k in self))",message="eks:eks-cluster-name, karpenter.sh/nodepool, karpenter.sh/nodeclaim and karpenter.k8s.aws/ec2nodeclass are set at launch; remove them"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('kubernetes.io/cluster'))",message="the kubernetes.io/cluster tag is set at launch; remove it"
	Tags map[string]string `json:"tags,omitzero"`

	// +optional
	Kubelet *KubeletConfiguration `json:"kubelet,omitempty"`

	// The disks of an instance. Any entry replaces all the family's default disks.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:XValidation:rule="size(self.filter(m, has(m.rootVolume) && m.rootVolume)) <= 1",message="only one mapping can have rootVolume: true"
	BlockDeviceMappings []BlockDeviceMapping `json:"blockDeviceMappings,omitzero"`

	// RAID0 puts ephemeral storage on the instance's local disks.
	// +optional
	InstanceStorePolicy InstanceStorePolicy `json:"instanceStorePolicy,omitempty"`

	// +optional
	// +kubebuilder:default={httpEndpoint: enabled, httpProtocolIPv6: disabled, httpPutResponseHopLimit: 1, httpTokens: required}
	MetadataOptions *MetadataOptions `json:"metadataOptions,omitempty"`

	// The network interfaces that an instance is launched with.
	// +optional
	// +kubebuilder:validation:MaxItems=150
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || self.exists(n, n.networkCardIndex == 0 && n.deviceIndex == 0 && n.interfaceType == 'interface')",message="add the primary interface: networkCardIndex 0, deviceIndex 0, interfaceType interface"
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.networkCardIndex == b.networkCardIndex && a.deviceIndex == b.deviceIndex))",message="two interfaces have the same networkCardIndex and deviceIndex"
	// +kubebuilder:validation:XValidation:rule="self.all(a, a.interfaceType != 'efa-only' || self.exists_one(b, a.networkCardIndex == b.networkCardIndex && b.interfaceType == 'efa-only'))",message="a network card can have only one efa-only interface"
	NetworkInterfaces []NetworkInterface `json:"networkInterfaces,omitzero"`

	// +optional
	ConnectionTracking *ConnectionTracking `json:"connectionTracking,omitempty"`

	// +optional
	CPUOptions *CPUOptions `json:"cpuOptions,omitempty"`

	// Whether an instance gets a public address. If unset, its subnet decides.
	// +optional
	AssociatePublicIPAddress *bool `json:"associatePublicIPAddress,omitempty"`

	// The number of address prefixes given to each interface at launch.
	// +optional
	// +kubebuilder:validation:Minimum=0
	IPPrefixCount *int32 `json:"ipPrefixCount,omitempty"`

	// Turns on CloudWatch's detailed monitoring.
	// +optional
	DetailedMonitoring *bool `json:"detailedMonitoring,omitempty"`

	// Passed to CreateFleet as its Context.
	// +optional
	Context *string `json:"context,omitempty"`
}

// EC2NodeClassList is a list of EC2NodeClass objects.
//
// +kubebuilder:object:root=true
type EC2NodeClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EC2NodeClass `json:"items"`
}
