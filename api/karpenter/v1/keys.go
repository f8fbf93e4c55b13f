package v1

// Kinds in this package.
const (
	KindNodePool  = "NodePool"
	KindNodeClaim = "NodeClaim"
)

// Labels on NodeClaims and Nodes.
const (
	// LabelNodePool names the pool that a claim or node belongs to.
	LabelNodePool = Group + "/nodepool"
	// LabelCapacityType says how a node is paid for.
	LabelCapacityType = Group + "/capacity-type"
	// LabelRegistered is "true" once a node has its claim's labels and taints.
	LabelRegistered = Group + "/registered"
	// LabelInitialized is "true" once a node is ready for ordinary pods.
	LabelInitialized = Group + "/initialized"
	// LabelDoNotSyncTaints, when "true", keeps registration from copying taints to the node.
	LabelDoNotSyncTaints = Group + "/do-not-sync-taints"
)

// Values of LabelCapacityType.
const (
	CapacityTypeOnDemand = "on-demand"
	CapacityTypeSpot     = "spot"
	CapacityTypeReserved = "reserved"
)

// Annotations on pools, claims, nodes and pods.
const (
	// AnnotationDoNotDisrupt protects a pod or node from voluntary disruption.
	AnnotationDoNotDisrupt = Group + "/do-not-disrupt"
	// AnnotationNodePoolHash holds the result of NodePool.Hash.
	AnnotationNodePoolHash = Group + "/nodepool-hash"
	// AnnotationNodePoolHashVersion holds the HashVersion that the hash was made with.
	AnnotationNodePoolHashVersion = Group + "/nodepool-hash-version"
	// AnnotationTerminationTimestamp is the deadline of a claim's drain, in RFC 3339.
	AnnotationTerminationTimestamp = Group + "/nodeclaim-termination-timestamp"
	// AnnotationMinValuesRelaxed says whether a claim has lower minValues than its pool.
	AnnotationMinValuesRelaxed = Group + "/nodeclaim-min-values-relaxed"
	// AnnotationPriceOverlayApplied is "true" on a claim that allows a type whose price a NodeOverlay changed.
	AnnotationPriceOverlayApplied = Group + "/price-overlay-applied"
	// AnnotationCapacityOverlayApplied is "true" on a claim that allows a type whose resources a NodeOverlay changed.
	AnnotationCapacityOverlayApplied = Group + "/capacity-overlay-applied"
	// AnnotationRequestedDRADrivers lists, with commas, the drivers whose devices a claim's node must publish to be initialized.
	AnnotationRequestedDRADrivers = Group + "/requested-dra-drivers"
)

// TerminationFinalizer holds a claim or node until it is drained and its instance is gone.
const TerminationFinalizer = Group + "/termination"

// Taint keys.
const (
	// TaintKeyUnregistered keeps pods off a node until it is registered.
	TaintKeyUnregistered = Group + "/unregistered"
	// TaintKeyDisrupted marks a node that is leaving.
	TaintKeyDisrupted = Group + "/disrupted"
)

// ResourceNodes is the name under which a pool's limits and usage count nodes.
const ResourceNodes = "nodes"

// ConditionReady sums up the other conditions of a pool or claim.
const ConditionReady = "Ready"

// Condition types of a NodePool.
const (
	ConditionValidationSucceeded     = "ValidationSucceeded"
	ConditionNodeClassReady          = "NodeClassReady"
	ConditionNodeRegistrationHealthy = "NodeRegistrationHealthy"
)

// Condition types of a NodeClaim.
const (
	ConditionLaunched             = "Launched"
	ConditionRegistered           = "Registered"
	ConditionInitialized          = "Initialized"
	ConditionDrifted              = "Drifted"
	ConditionConsolidatable       = "Consolidatable"
	ConditionDisruptionReason     = "DisruptionReason"
	ConditionDrained              = "Drained"
	ConditionVolumesDetached      = "VolumesDetached"
	ConditionInstanceTerminating  = "InstanceTerminating"
	ConditionConsistentStateFound = "ConsistentStateFound"
)
