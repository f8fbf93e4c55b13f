package model

// Annotations that Tenon keeps on NodeClaims and their Nodes.
const (
	// AnnotationHourlyPrice is what the instance cost at launch, in dollars an hour.
	AnnotationHourlyPrice = "tenon.sh/hourly-price"
	// AnnotationLaunchAttempt is the provider's record of a request that may have bought an instance.
	AnnotationLaunchAttempt = "tenon.sh/launch-attempt"
	// AnnotationInterrupted is on a claim whose instance the cloud is about to take away, and says why.
	AnnotationInterrupted = "tenon.sh/interrupted"
	// AnnotationPlannedPods records which pods a claim was bought for; see PlannedPods.
	AnnotationPlannedPods = "tenon.sh/planned-pods"
	// AnnotationReserved is "true" on a claim for as long as its node is to carry the reservation taint.
	AnnotationReserved = "tenon.sh/reserved"
	// AnnotationReservedFor is on a claim that a move has reserved: the lead claim, a space, and the time in RFC 3339.
	AnnotationReservedFor = "tenon.sh/reserved-for"
)

// AnnotationSimulatedGPUs is how many NVIDIA GPUs a simulated Node advertises once a device plugin runs on it.
const AnnotationSimulatedGPUs = "sandbox.tenon.sh/nvidia-gpus"
