package lifecycle

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// AnnotationDisruption holds a DisruptionRecord, as JSON, on the claim of a
// node that was chosen for removal.
const AnnotationDisruption = model.AnnotationDisruption

// disruptionRecordVersion changes only when an older Tenon would misread a
// record. A record of another version is rolled back.
const disruptionRecordVersion = 1

// disruptionTimeout bounds the time from a choice to its commit.
const disruptionTimeout = 10 * time.Minute

// Tenon's own reasons for removing a node that it has given up.
const (
	// DisruptionReasonStuck is for one that runs workload pods, and so goes within budgets.
	DisruptionReasonStuck karpv1.DisruptionReason = "Stuck"
	// DisruptionReasonStuckEmpty needs no budget, and is rolled back if a pod lands.
	DisruptionReasonStuckEmpty karpv1.DisruptionReason = "StuckEmpty"
)

// DisruptionPhase is how far a voluntary disruption has come. There is no phase
// for the commit: that is the deletion of the claim.
type DisruptionPhase string

// The phases, in order.
const (
	// DisruptionChosen means that the node counts against budgets but may still take pods.
	DisruptionChosen DisruptionPhase = "Chosen"
	// DisruptionTainted means that the taint is on and the scheduler is being given time to see it.
	DisruptionTainted DisruptionPhase = "Tainted"
)

// DisruptionRecord is the intent to remove a node, kept where a restart finds it.
type DisruptionRecord struct {
	Version int                     `json:"version"`
	Reason  karpv1.DisruptionReason `json:"reason"`
	Phase   DisruptionPhase         `json:"phase"`
	// TaintedAt is a time by which the taint was on the node.
	TaintedAt time.Time `json:"taintedAt,omitzero"`
	// Deadline is when the disruption is rolled back if it has not been committed.
	Deadline time.Time `json:"deadline"`
	// Move is set if the node's pods are to run elsewhere, for the reasons Drifted and Underutilized.
	Move *MoveRecord `json:"move,omitempty"`
}

// NewDisruptionRecord returns the record of a choice made now.
func NewDisruptionRecord(reason karpv1.DisruptionReason, now time.Time) DisruptionRecord {
	return DisruptionRecord{
		Version:  disruptionRecordVersion,
		Reason:   reason,
		Phase:    DisruptionChosen,
		Deadline: now.Add(disruptionTimeout).UTC().Truncate(time.Second),
	}
}

// Began is when the choice was made or, on the lead of a steered move, when it was steered.
func (r DisruptionRecord) Began() time.Time { return r.Deadline.Add(-disruptionTimeout) }

// HasDisruptionRecord reports whether the claim has a record, readable or not.
func HasDisruptionRecord(claim *karpv1.NodeClaim) bool {
	return metav1.HasAnnotation(claim.ObjectMeta, AnnotationDisruption)
}

// DisruptionRecordOf returns the claim's record, if it has one that this version can carry on.
func DisruptionRecordOf(claim *karpv1.NodeClaim) (record DisruptionRecord, ok bool) {
	if err := json.Unmarshal([]byte(claim.Annotations[AnnotationDisruption]), &record); err != nil {
		return DisruptionRecord{}, false
	}
	knownReason := record.Reason == karpv1.DisruptionReasonEmpty || record.Reason == DisruptionReasonStuck || record.Reason == DisruptionReasonStuckEmpty
	if record.Move != nil {
		knownReason = record.Move.Lead != "" && (record.Reason == karpv1.DisruptionReasonDrifted || record.Reason == karpv1.DisruptionReasonUnderutilized)
	}
	knownPhase := record.Phase == DisruptionChosen || record.Phase == DisruptionTainted && !record.TaintedAt.IsZero()
	return record, record.Version == disruptionRecordVersion && knownReason && knownPhase
}

// Tainted returns the record of a disruption whose taint is on.
func (r DisruptionRecord) Tainted(now time.Time) DisruptionRecord {
	r.Phase, r.TaintedAt = DisruptionTainted, now.UTC().Truncate(time.Millisecond)
	return r
}

// WriteTo puts the record on a claim.
func (r DisruptionRecord) WriteTo(claim *karpv1.NodeClaim) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, AnnotationDisruption, string(text))
	return nil
}
