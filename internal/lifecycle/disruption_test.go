package lifecycle

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

// The records as a claim stores them. A later version must still read these.
const (
	chosenRecord  = `{"version":1,"reason":"Empty","phase":"Chosen","deadline":"2030-01-07T12:10:00Z"}`
	taintedRecord = `{"version":1,"reason":"Empty","phase":"Tainted","taintedAt":"2030-01-07T12:00:00Z","deadline":"2030-01-07T12:10:00Z"}`
)

func TestDisruptionRecordFormat(t *testing.T) {
	chosen := NewDisruptionRecord(karpv1.DisruptionReasonEmpty, noon(0))
	for want, record := range map[string]DisruptionRecord{chosenRecord: chosen, taintedRecord: chosen.Tainted(noon(0))} {
		claim := &karpv1.NodeClaim{}
		if err := record.WriteTo(claim); err != nil || claim.Annotations[AnnotationDisruption] != want {
			t.Errorf("wrote %v, %v; want %s", claim.Annotations, err, want)
		}
	}
}

func TestNextDisruptionStep(t *testing.T) {
	for _, tc := range []struct {
		name, record                     string
		reason, tainted, deleted, noNode bool
		after                            time.Duration
		want                             DisruptionAction
	}{
		{name: "at rest", want: DisruptionIdle},
		{name: "just chosen", record: chosenRecord, want: DisruptionSetReason},
		{name: "recorded", record: chosenRecord, reason: true, want: DisruptionTaint},
		{name: "tainted, however long ago", record: chosenRecord, reason: true, tainted: true, after: time.Minute, want: DisruptionNoteTainted},
		{name: "settling", record: taintedRecord, reason: true, tainted: true, after: TaintSettle - 1, want: DisruptionIdle},
		{name: "settled", record: taintedRecord, reason: true, tainted: true, after: TaintSettle, want: DisruptionCommit},
		{name: "committed", record: taintedRecord, reason: true, tainted: true, deleted: true, after: time.Hour, want: DisruptionIdle},
		{name: "deleted by hand", tainted: true, deleted: true, want: DisruptionIdle},
		{name: "taint taken off", record: taintedRecord, reason: true, after: TaintSettle, want: DisruptionDropRecord},
		{name: "too late", record: taintedRecord, reason: true, tainted: true, after: 10 * time.Minute, want: DisruptionDropRecord},
		{name: "node gone", record: chosenRecord, noNode: true, want: DisruptionDropRecord},
		{name: "garbled record", record: "yes", want: DisruptionDropRecord},
		{name: "later version", record: `{"version":2,"reason":"Empty","phase":"Chosen","deadline":"2031-01-01T00:00:00Z"}`, want: DisruptionDropRecord},
		{name: "another reason", record: `{"version":1,"reason":"Drifted","phase":"Chosen","deadline":"2031-01-01T00:00:00Z"}`, want: DisruptionDropRecord},
		{name: "leftover taint", reason: true, tainted: true, want: DisruptionUntaint},
		{name: "leftover reason", reason: true, want: DisruptionClearReason},
	} {
		claim, node := settledPair()
		if tc.record != "" {
			claim.Annotations = map[string]string{AnnotationDisruption: tc.record}
		}
		if tc.reason {
			ClaimConditions(claim).Set(TrueBecause(karpv1.ConditionDisruptionReason, "Empty", "Empty"), noon(0))
		}
		if tc.tainted {
			node.Spec.Taints = taint.MarkLeaving(nil)
		}
		if tc.deleted {
			claim.DeletionTimestamp = &metav1.Time{}
		}
		if tc.noNode {
			node = nil
		}
		if got := NextDisruptionStep(claim, node, noon(tc.after)); got.Action != tc.want {
			t.Errorf("%s: got %+v, want action %d", tc.name, got, tc.want)
		}
	}
}
