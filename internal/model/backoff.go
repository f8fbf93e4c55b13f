package model

import (
	"encoding/json"
	"fmt"
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

const (
	// ConditionStuck is True on a claim whose node is given up, and Unknown while it may yet be, for an undeclared taint.
	ConditionStuck = "Stuck"
	// ReasonInitializationTimeout is on ConditionStuck when the node missed its deadline.
	ReasonInitializationTimeout = "InitializationTimeout"

	// AnnotationInitializationTimeout on a pool is how long its nodes may take from registration to initialization.
	AnnotationInitializationTimeout = "tenon.sh/initialization-timeout"
	// AnnotationBackoff holds a pool's Backoff, as JSON.
	AnnotationBackoff = "tenon.sh/launch-backoff"
)

// Backoff is a pool's run of failed launches. The zero value is none.
type Backoff struct {
	// Of is the version of the pool and its class that failed.
	Of string `json:"of"`
	// Failures counts rounds: claims that were under way together fail as one.
	Failures int `json:"failures"`
	// Claim, At, Reason and Message describe the latest failure.
	Claim   string    `json:"claim"`
	At      time.Time `json:"at"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	// Until is when the pool may launch again.
	Until time.Time `json:"until"`
}

// BackoffOf returns a pool's back-off. One that cannot be read, or dates from before an edit, is none.
func BackoffOf(pool *karpv1.NodePool) Backoff {
	var stored Backoff
	text, ok := pool.Annotations[AnnotationBackoff]
	version := fmt.Sprintf("%s/%d/%d/%s",
		pool.UID, pool.Generation, pool.Status.NodeClassObservedGeneration, pool.Annotations[AnnotationInitializationTimeout])
	if !ok || json.Unmarshal([]byte(text), &stored) != nil || stored.Of != version {
		return Backoff{Of: version}
	}
	return stored
}

// Pauses reports whether the pool must launch nothing now.
func (b Backoff) Pauses(now time.Time) bool { return now.Before(b.Until) }

// String says what the pool does and why, to follow its name.
func (b Backoff) String() string {
	return fmt.Sprintf("launches nothing until %s, after %d failures in a row; the last: %s", b.Until.UTC().Format(time.RFC3339), b.Failures, b.Message)
}
