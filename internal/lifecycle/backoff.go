package lifecycle

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// ConditionBackingOff is on a pool for as long as it launches nothing because of failures.
const ConditionBackingOff = "BackingOff"

// One failure is replaced at once. From the second in a row the pool pauses, twice as long each time.
const (
	firstPause   = time.Minute
	longestPause = 30 * time.Minute
	// failuresForgotten is the lull after a pause that ends a run of failures.
	failuresForgotten = time.Hour
)

// Failure is why a claim gave no usable node.
type Failure struct{ Reason, Message string }

// NoteFailure counts a claim's failure on its pool. A claim counts once, and
// not at all if it was under way at the last failure: it had no chance to do better.
func NoteFailure(pool *karpv1.NodePool, claim *karpv1.NodeClaim, failure Failure, now time.Time) error {
	backoff, created := model.BackoffOf(pool), claim.CreationTimestamp.Time
	if backoff.Claim == claim.Name || created.Before(backoff.At) {
		return nil
	}
	if created.Sub(backoff.Until) > failuresForgotten {
		backoff.Failures = 0
	}
	backoff.Failures++
	backoff.Claim, backoff.Reason, backoff.Message = claim.Name, failure.Reason, failure.Message
	backoff.At = now.UTC().Truncate(time.Second) // as exact as a creation time
	backoff.Until = backoff.At.Add(pauseAfter(backoff.Failures))
	text, err := json.Marshal(backoff)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, model.AnnotationBackoff, string(text))
	return nil
}

func pauseAfter(failures int) time.Duration {
	if failures < 2 {
		return 0
	}
	return min(firstPause<<min(failures-2, 10), longestPause)
}

// NoteSuccess ends a pool's back-off if the claim is newer than the last failure, or is that failure come good.
func NoteSuccess(pool *karpv1.NodePool, claim *karpv1.NodeClaim) {
	if backoff := model.BackoffOf(pool); backoff.Claim == claim.Name || !claim.CreationTimestamp.Time.Before(backoff.At) {
		delete(pool.Annotations, model.AnnotationBackoff)
	}
}

// SyncBackingOff keeps a pool's BackingOff condition true to its back-off.
func SyncBackingOff(pool *karpv1.NodePool, now time.Time) {
	if backoff := model.BackoffOf(pool); backoff.Pauses(now) {
		PoolConditions(pool).Set(TrueBecause(ConditionBackingOff, backoff.Reason, "the pool "+backoff.String()), now)
	} else {
		PoolConditions(pool).Clear(ConditionBackingOff)
	}
}
