package lifecycle

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// ReasonLaunchFailed is on Launched while the cloud answers with errors.
const ReasonLaunchFailed = "LaunchFailed"

const (
	longestLaunchMessage = 300
	firstLaunchRetry     = time.Second
	longestLaunchRetry   = time.Minute
)

// Adopt gives a claim what it must have before anything is launched for it.
func Adopt(claim *karpv1.NodeClaim) {
	if !slices.Contains(claim.Finalizers, karpv1.TerminationFinalizer) {
		claim.Finalizers = append(claim.Finalizers, karpv1.TerminationFinalizer)
	}
	metav1.SetMetaDataLabel(&claim.ObjectMeta, claim.Spec.NodeClassRef.LabelKey(), claim.Spec.NodeClassRef.Name)
}

// DescribeLaunch puts an instance's labels and price on its claim, whose own labels win.
func DescribeLaunch(claim *karpv1.NodeClaim, labels map[string]string, price model.Price) {
	for key, value := range labels {
		if !metav1.HasLabel(claim.ObjectMeta, key) {
			metav1.SetMetaDataLabel(&claim.ObjectMeta, key, value)
		}
	}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, model.AnnotationHourlyPrice, price.String())
}

// FailLaunch records a launch error, and returns how long to wait before the
// next try. The wait is the claim's age, so it doubles without a count being kept.
func FailLaunch(claim *karpv1.NodeClaim, reason string, err error, now time.Time) time.Duration {
	message := err.Error()
	if len(message) > longestLaunchMessage {
		message = strings.ToValidUTF8(message[:longestLaunchMessage], "") + "..."
	}
	ClaimConditions(claim).Set(Unknown(karpv1.ConditionLaunched, reason, message), now)
	return min(max(now.Sub(claim.CreationTimestamp.Time), firstLaunchRetry), longestLaunchRetry)
}
