package v1

// KindEC2NodeClass is the kind of an EC2NodeClass.
const KindEC2NodeClass = "EC2NodeClass"

// LabelNodeClass names the class of a claim or node.
const LabelNodeClass = Group + "/ec2nodeclass"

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
