package lifecycle

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

const (
	// AnnotationMoveBackoff on a claim holds its MoveBackoff, as JSON.
	AnnotationMoveBackoff = "tenon.sh/move-backoff"
	// AnnotationDriftFailures on a pool counts, as JSON, the drift replacements that have failed in a row.
	AnnotationDriftFailures = "tenon.sh/drift-failures"
	// AnnotationReplaces is on a replacement, and says why its nodes had to go.
	AnnotationReplaces = "tenon.sh/replaces"
	// AnnotationAfterMove is on a claim that pending pods needed while a consolidation was draining.
	AnnotationAfterMove = "tenon.sh/after-move"

	// DriftHaltsAt is how many failures halt a pool's drift.
	DriftHaltsAt = 3
	// afterMoveRest keeps consolidation from removing what it may itself have made necessary.
	afterMoveRest = 30 * time.Minute
)

// MoveBackoff keeps a node out of moves for a while.
type MoveBackoff struct {
	Failures int       `json:"failures"`
	Until    time.Time `json:"until"`
}

// MoveBackoffOf returns the zero value if the claim has none that can be read.
func MoveBackoffOf(claim *karpv1.NodeClaim) (backoff MoveBackoff) {
	if text, ok := claim.Annotations[AnnotationMoveBackoff]; ok && json.Unmarshal([]byte(text), &backoff) != nil {
		return MoveBackoff{}
	}
	return backoff
}

// NoteRollBack keeps a claim out of moves for twice as long each time, starting at a minute after a failure and else at half that.
func NoteRollBack(claim *karpv1.NodeClaim, failed bool, now time.Time) {
	backoff := MoveBackoffOf(claim)
	if now.Sub(backoff.Until) > failuresForgotten {
		backoff.Failures = 0
	}
	backoff.Failures++
	pause := pauseAfter(backoff.Failures + 1)
	if !failed {
		pause /= 2
	}
	backoff.Until = now.Add(pause).UTC().Truncate(time.Second)
	annotate(&claim.ObjectMeta, AnnotationMoveBackoff, backoff)
}

// RestsUntil is the time before which a claim's node is not consolidated, lest that undo a recent move.
func RestsUntil(claim *karpv1.NodeClaim) time.Time {
	if claim.Annotations[AnnotationAfterMove] == "true" {
		return claim.CreationTimestamp.Add(afterMoveRest)
	}
	return time.Time{}
}

type driftFailures struct {
	// Of is the version of the pool and its class.
	Of    string    `json:"of"`
	Count int       `json:"count"`
	At    time.Time `json:"at"`
}

func driftFailuresOf(pool *karpv1.NodePool) driftFailures {
	var stored driftFailures
	version := model.BackoffOf(pool).Of
	if json.Unmarshal([]byte(pool.Annotations[AnnotationDriftFailures]), &stored) != nil || stored.Of != version {
		return driftFailures{Of: version}
	}
	return stored
}

// DriftHalted reports whether a pool's new nodes have failed too often to replace more of its old ones.
func DriftHalted(pool *karpv1.NodePool) bool { return driftFailuresOf(pool).Count >= DriftHaltsAt }

// NoteDriftFailure counts a failed move, given its record. Moves that were under way together fail as one.
func NoteDriftFailure(pool *karpv1.NodePool, record DisruptionRecord, now time.Time) {
	if failures := driftFailuresOf(pool); record.Deadline.Add(-disruptionTimeout).After(failures.At) {
		failures.Count, failures.At = failures.Count+1, now.UTC().Truncate(time.Second)
		annotate(&pool.ObjectMeta, AnnotationDriftFailures, failures)
	}
}

func annotate(object *metav1.ObjectMeta, key string, value any) {
	text, _ := json.Marshal(value) // Numbers, strings and present times always encode.
	metav1.SetMetaDataAnnotation(object, key, string(text))
}
