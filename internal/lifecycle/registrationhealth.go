package lifecycle

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// ReasonRegistrationFailed is on NodeRegistrationHealthy when instances launch but their nodes do not register.
const ReasonRegistrationFailed = "RegistrationFailed"

const (
	outcomesRemembered   = 4
	failuresForUnhealthy = 2
)

// RegistrationHistory holds how a pool's latest claims fared. The zero value is an empty history.
type RegistrationHistory struct {
	// of says which version of the pool and of its class the outcomes speak of.
	of       poolVersion
	outcomes []registrationOutcome
}

type poolVersion struct {
	uid                         types.UID
	generation, classGeneration int64
}

type registrationOutcome struct {
	claim  types.UID
	failed bool
}

// Record notes that a claim registered or, if failure is not empty, why it
// never will. It sets the pool's NodeRegistrationHealthy condition to match, and
// reports whether that changed. A claim counts once however often it is recorded.
func (h *RegistrationHistory) Record(pool *karpv1.NodePool, claim *karpv1.NodeClaim, failure string, now time.Time) bool {
	conditions := PoolConditions(pool)
	stored := conditions.Get(karpv1.ConditionNodeRegistrationHealthy)
	unhealthy := stored != nil && stored.Status == metav1.ConditionFalse && stored.ObservedGeneration == pool.Generation
	if version := (poolVersion{pool.UID, pool.Generation, pool.Status.NodeClassObservedGeneration}); h.of != version {
		*h = RegistrationHistory{of: version}
		if unhealthy { // An earlier controller saw the failures.
			h.outcomes = slices.Repeat([]registrationOutcome{{failed: true}}, failuresForUnhealthy)
		}
	}
	if !slices.ContainsFunc(h.outcomes, func(o registrationOutcome) bool { return o.claim == claim.UID }) {
		h.outcomes = append(h.outcomes, registrationOutcome{claim: claim.UID, failed: failure != ""})
		h.outcomes = h.outcomes[max(0, len(h.outcomes)-outcomesRemembered):]
	}

	failures := 0
	for _, outcome := range h.outcomes {
		if outcome.failed {
			failures++
		}
	}
	switch {
	case failure == "" && failures < failuresForUnhealthy:
		return conditions.Set(True(karpv1.ConditionNodeRegistrationHealthy), now)
	case failure != "" && failures >= failuresForUnhealthy && !unhealthy:
		reason := ReasonRegistrationFailed
		if launched := ClaimConditions(claim).Get(karpv1.ConditionLaunched); launched != nil && launched.Status != metav1.ConditionTrue {
			reason = launched.Reason
		}
		return conditions.Set(False(karpv1.ConditionNodeRegistrationHealthy, reason, failure), now)
	default:
		return false
	}
}
