package model

import corev1 "k8s.io/api/core/v1"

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

// LabelAliases maps older spellings of node labels to the present ones.
func LabelAliases() map[string]string {
	return map[string]string{
		corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
		corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
		corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
		"beta.kubernetes.io/arch":           corev1.LabelArchStable,
		"beta.kubernetes.io/os":             corev1.LabelOSStable,
		"topology.ebs.csi.aws.com/zone":     corev1.LabelTopologyZone,
	}
}

// CanonicalLabel returns the present spelling of a node label's key.
func CanonicalLabel(key string) string {
	if canonical, ok := LabelAliases()[key]; ok {
		return canonical
	}
	return key
}

// AnnotationSimulatedGPUs is how many NVIDIA GPUs a simulated Node advertises once a device plugin runs on it.
const AnnotationSimulatedGPUs = "sandbox.tenon.sh/nvidia-gpus"
