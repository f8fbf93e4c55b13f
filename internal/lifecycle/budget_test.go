package lifecycle

import (
	"math"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

func TestAllowedDisruptions(t *testing.T) {
	type budgets = []karpv1.Budget
	only := func(reason karpv1.DisruptionReason) []karpv1.DisruptionReason {
		return []karpv1.DisruptionReason{reason}
	}
	freeze := func(schedule string, length karpv1.Duration) budgets {
		return budgets{{Nodes: "5"}, {Nodes: "0", Schedule: schedule, Duration: length}}
	}
	for _, tc := range []struct {
		name    string
		budgets budgets
		left    int
		wantErr string
	}{
		{"no budget", budgets{}, math.MaxInt - 1, ""},
		{"a percentage rounds up", budgets{{Nodes: "10%"}}, 2, ""},
		{"the tightest applies", budgets{{Nodes: "100%"}, {Nodes: "4"}, {Nodes: "99999999999999999999"}}, 3, ""},
		{"never below zero", budgets{{Nodes: "0%"}}, 0, ""},
		{"reasons", budgets{{Nodes: "0", Reasons: only("Drifted")}, {Nodes: "2", Reasons: only("Empty")}}, 1, ""},
		{"a window opens on the hit", freeze("0 12 * * mon-fri", "1h"), 0, ""},
		{"and closes after its duration", freeze("0 11 * * *", "1h"), 4, ""},
		{"a window from the day before", freeze(" 0 22 * * sun ", "14h1m"), 0, ""},
		{"a named schedule", freeze("@daily", "13h"), 0, ""},
		{"a date that never comes", freeze("0 0 30 2 *", "1h"), 4, ""},
		{"a bad schedule blocks every reason", budgets{{Nodes: "9", Reasons: only("Drifted"), Schedule: "0 25 * * *", Duration: "1h"}}, 0, "budgets[0]: schedule"},
		{"a schedule without a duration", freeze("@daily", ""), 0, "budgets[1]: duration"},
		{"bad nodes", budgets{{Nodes: "-1"}}, 0, "budgets[0]: nodes"},
	} {
		// Schedules are in UTC, whatever the zone of the machine.
		now := noon(0).In(time.FixedZone("far", 9*3600))
		pool := &karpv1.NodePool{}
		pool.Spec.Disruption.Budgets = tc.budgets
		got, err := PoolAllowance(pool, karpv1.DisruptionReasonEmpty, PoolCensus{Nodes: 21, Unavailable: 1}, now)
		if got.Left != tc.left || (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
			t.Errorf("%s: got %d, %v; want %d, %q", tc.name, got.Left, err, tc.left, tc.wantErr)
		}
	}
}

// settledPair returns a claim that was initialized an hour before noon, and its ready node.
func settledPair() (*karpv1.NodeClaim, *corev1.Node) {
	claim, node := &karpv1.NodeClaim{}, &corev1.Node{}
	ClaimConditions(claim).Set(True(karpv1.ConditionInitialized), noon(-time.Hour))
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return claim, node
}

func TestPoolCensus(t *testing.T) {
	type claim = *karpv1.NodeClaim
	type node = *corev1.Node
	for _, tc := range []struct {
		name   string
		change func(claim, node)
		want   PoolCensus
	}{
		{"healthy", func(claim, node) {}, PoolCensus{1, 0}},
		{"not ready", func(_ claim, n node) { n.Status.Conditions = nil }, PoolCensus{1, 1}},
		{"tainted", func(_ claim, n node) { n.Spec.Taints = taint.MarkLeaving(nil) }, PoolCensus{1, 1}},
		{"node deleted", func(_ claim, n node) { n.DeletionTimestamp = &metav1.Time{} }, PoolCensus{1, 1}},
		{"claim deleted", func(c claim, _ node) { c.DeletionTimestamp = &metav1.Time{} }, PoolCensus{1, 1}},
		{"chosen", func(c claim, _ node) { c.Annotations = map[string]string{AnnotationDisruption: "{}"} }, PoolCensus{1, 1}},
		{"starting", func(c claim, _ node) { c.Status.Conditions = nil }, PoolCensus{}},
		{"ending", func(c claim, _ node) { ClaimConditions(c).Set(True(karpv1.ConditionInstanceTerminating), noon(0)) }, PoolCensus{}},
	} {
		c, n := settledPair()
		tc.change(c, n)
		var got PoolCensus
		if got.Count(c, n); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", tc.name, got, tc.want)
		}
	}
}
