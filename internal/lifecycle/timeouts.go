package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// The default Timeouts.
const (
	DefaultLaunchTimeout         = 5 * time.Minute
	DefaultRegistrationTimeout   = 15 * time.Minute
	DefaultInitializationTimeout = 15 * time.Minute
)

// A refused claim is kept for a while. It counts as capacity meanwhile, which
// is what keeps user data that never sets the taint from launching in a loop.
const (
	shortestRefusalHold = 5 * time.Second
	longestRefusalHold  = 5 * time.Minute
)

// Reasons for ending a claim whose time is up.
const (
	ReasonLaunchTimeout       = "LaunchTimeout"
	ReasonRegistrationTimeout = "RegistrationTimeout"
	ReasonRegistrationRefused = "RegistrationRefused"
	ReasonExpired             = "Expired"
)

// Timeouts bound the stages of a claim, counted from its creation, but
// Initialization from its registration. Zero means the default.
type Timeouts struct {
	Launch         time.Duration
	Registration   time.Duration
	Initialization time.Duration
}

// InitializationLimit returns how long the nodes of a pool, which may be nil, have
// to initialize. If its annotation cannot be read, the error says so and t's own limit applies.
func (t Timeouts) InitializationLimit(pool *karpv1.NodePool) (time.Duration, error) {
	fallback := cmp.Or(t.Initialization, DefaultInitializationTimeout)
	if pool == nil || !metav1.HasAnnotation(pool.ObjectMeta, model.AnnotationInitializationTimeout) {
		return fallback, nil
	}
	text := pool.Annotations[model.AnnotationInitializationTimeout]
	if limit, err := time.ParseDuration(text); err == nil && limit > 0 {
		return limit, nil
	}
	return fallback, fmt.Errorf(`annotation %s is %q, so --initialization-timeout applies; write a positive duration such as "30m"`,
		model.AnnotationInitializationTimeout, text)
}

// Cutoff is when a claim is to be deleted unless it makes progress, and why.
type Cutoff struct {
	At      time.Time
	Reason  string
	Message string
}

// Next returns a claim's earliest cutoff, if it has any. pool is the claim's
// pool; it may be nil, and matters only if the claim's Node was refused.
func (t Timeouts) Next(claim *karpv1.NodeClaim, pool *karpv1.NodePool) (next Cutoff, ok bool) {
	consider := func(from metav1.Time, after time.Duration, reason, message string) {
		if at := from.Add(after); !ok || at.Before(next.At) {
			next, ok = Cutoff{At: at, Reason: reason, Message: message}, true
		}
	}
	conditions := ClaimConditions(claim)
	switch {
	case !conditions.IsTrue(karpv1.ConditionLaunched):
		limit := cmp.Or(t.Launch, DefaultLaunchTimeout)
		consider(claim.CreationTimestamp, limit, ReasonLaunchTimeout,
			fmt.Sprintf("no instance was launched within %s%s", limit, lastWord(conditions.Get(karpv1.ConditionLaunched))))
	case !conditions.IsTrue(karpv1.ConditionRegistered):
		limit := cmp.Or(t.Registration, DefaultRegistrationTimeout)
		consider(claim.CreationTimestamp, limit, ReasonRegistrationTimeout,
			fmt.Sprintf("no node registered within %s%s", limit, lastWord(conditions.Get(karpv1.ConditionRegistered))))
	}
	if refusal := Refusal(claim); refusal != nil {
		consider(refusal.LastTransitionTime, refusalHold(refusal, pool), ReasonRegistrationRefused, refusal.Message)
	}
	if lifetime, expires := claim.Spec.ExpireAfter.Value(); expires {
		consider(claim.CreationTimestamp, lifetime, ReasonExpired, fmt.Sprintf("the node reached its expireAfter of %s", claim.Spec.ExpireAfter))
	}
	return next, ok
}

// Refusal returns the claim's Registered condition if its Node was refused, or nil.
func Refusal(claim *karpv1.NodeClaim) *metav1.Condition {
	if c := ClaimConditions(claim).Get(karpv1.ConditionRegistered); c != nil && c.Status == metav1.ConditionFalse {
		return c
	}
	return nil
}

// refusalHold is as long as the pool has been failing, so that it doubles with
// each replacement and survives a restart.
func refusalHold(refusal *metav1.Condition, pool *karpv1.NodePool) time.Duration {
	var failing time.Duration
	if pool != nil {
		if health := PoolConditions(pool).Get(karpv1.ConditionNodeRegistrationHealthy); health != nil && health.Status == metav1.ConditionFalse {
			failing = refusal.LastTransitionTime.Sub(health.LastTransitionTime.Time)
		}
	}
	return min(max(failing, shortestRefusalHold), longestRefusalHold)
}

// Earliest returns the first of the times that are not zero, or else zero.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
