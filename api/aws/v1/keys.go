package v1

// KindEC2NodeClass is the kind of an EC2NodeClass.
const KindEC2NodeClass = "EC2NodeClass"

// LabelNodeClass names the class of a claim or node.
const LabelNodeClass = Group + "/ec2nodeclass"

// Labels that describe a node's instance type.
const (
	LabelCategory                = Group + "/instance-category"
	LabelFamily                  = Group + "/instance-family"
	LabelGeneration              = Group + "/instance-generation"
	LabelSize                    = Group + "/instance-size"
	LabelFlex                    = Group + "/instance-capability-flex"
	LabelCPU                     = Group + "/instance-cpu"
	LabelCPUManufacturer         = Group + "/instance-cpu-manufacturer"
	LabelCPUClockSpeed           = Group + "/instance-cpu-sustained-clock-speed-mhz"
	LabelMemory                  = Group + "/instance-memory"
	LabelHypervisor              = Group + "/instance-hypervisor"
	LabelEncryptionInTransit     = Group + "/instance-encryption-in-transit-supported"
	LabelLocalNVMe               = Group + "/instance-local-nvme"
	LabelEBSBandwidth            = Group + "/instance-ebs-bandwidth"
	LabelNetworkBandwidth        = Group + "/instance-network-bandwidth"
	LabelGPUName                 = Group + "/instance-gpu-name"
	LabelGPUManufacturer         = Group + "/instance-gpu-manufacturer"
	LabelGPUCount                = Group + "/instance-gpu-count"
	LabelGPUMemory               = Group + "/instance-gpu-memory"
	LabelAcceleratorName         = Group + "/instance-accelerator-name"
	LabelAcceleratorManufacturer = Group + "/instance-accelerator-manufacturer"
	LabelAcceleratorCount        = Group + "/instance-accelerator-count"
)

// Labels that say where and how a node's instance was bought.
const (
	LabelZoneID                   = "topology.k8s.aws/zone-id"
	LabelTenancy                  = Group + "/instance-tenancy"
	LabelReservationID            = Group + "/capacity-reservation-id"
	LabelReservationType          = Group + "/capacity-reservation-type"
	LabelReservationInterruptible = Group + "/capacity-reservation-interruptible"
	LabelPlacementGroupID         = Group + "/placement-group-id"
	LabelPartition                = Group + "/placement-group-partition"
)

// Annotations of classes and their claims.
const (
	// AnnotationClassHash is a digest of the class. Only hashes of one AnnotationClassHashVersion can be compared.
	AnnotationClassHash        = Group + "/ec2nodeclass-hash"
	AnnotationClassHashVersion = Group + "/ec2nodeclass-hash-version"
	// AnnotationInstanceProfile names the profile that a claim's instance was launched with.
	AnnotationInstanceProfile = Group + "/instance-profile-name"
	// AnnotationTagged and AnnotationClusterNameTagged are "true" once a claim's instance has all its tags.
	AnnotationTagged            = Group + "/tagged"
	AnnotationClusterNameTagged = "compatibility." + Group + "/cluster-name-tagged"
)

// Extended resources of EC2 instances.
const (
	ResourceEFA         = "vpc.amazonaws.com/efa"
	ResourcePodENI      = "vpc.amazonaws.com/pod-eni"
	ResourcePrivateIPv4 = "vpc.amazonaws.com/PrivateIPv4Address"
	ResourceNeuron      = "aws.amazon.com/neuron"
	ResourceNeuronCore  = "aws.amazon.com/neuroncore"
	ResourceAMDGPU      = "amd.com/gpu"
	ResourceGaudi       = "habana.ai/gaudi"
)

// Values of a CapacityReservation's ReservationType and State.
const (
	ReservationTypeDefault       = "default"
	ReservationTypeCapacityBlock = "capacity-block"
	ReservationStateActive       = "active"
	ReservationStateExpiring     = "expiring"
)

// TerminationFinalizer holds a class while claims use it.
const TerminationFinalizer = Group + "/termination"

// Condition types of an EC2NodeClass. Ready sums up the others.
const (
	ConditionReady                     = "Ready"
	ConditionAMIsReady                 = "AMIsReady"
	ConditionSubnetsReady              = "SubnetsReady"
	ConditionSecurityGroupsReady       = "SecurityGroupsReady"
	ConditionPlacementGroupReady       = "PlacementGroupReady"
	ConditionInstanceProfileReady      = "InstanceProfileReady"
	ConditionCapacityReservationsReady = "CapacityReservationsReady"
	ConditionValidationSucceeded       = "ValidationSucceeded"
)
