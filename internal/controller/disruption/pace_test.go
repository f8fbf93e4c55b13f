package disruption

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

func TestDriftWaitsForThePodsOnTheMove(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		moving, pending, resting int
		age                      time.Duration
		reserved                 bool
		// want is 0 if no due node may go.
		want int
	}{
		"a still cluster":                    {want: 500},
		"a small move":                       {moving: 200, want: 300},
		"a large move":                       {moving: 300},
		"the same in a large cluster":        {moving: 300, resting: 19700, want: 700},
		"the same once it has stalled":       {moving: 300, age: 4 * time.Minute, want: 500},
		"successors that have yet to land":   {pending: 300, reserved: true},
		"pods whose reservation is long off": {pending: 300, want: 500},
	} {
		pods := func(n int) []*model.Pod {
			return slices.Repeat([]*model.Pod{{Workload: true, Passes: []string{"new"}}}, n)
		}
		claim, record := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "old"}}, lifecycle.NewDisruptionRecord(drifted, now.Add(-c.age))
		record.Move = &lifecycle.MoveRecord{Lead: "old"}
		if err := record.WriteTo(claim); err != nil {
			t.Fatal(err)
		}
		snapshot := &model.Snapshot{Pending: pods(c.pending), Nodes: []*model.Node{
			{Claim: "old", Move: "old", Pods: pods(c.moving)}, {Claim: "new", Stage: model.Initialized, Reserved: c.reserved}, {Claim: "due", Pods: pods(c.resting)},
		}}
		removals, got := plan.Removals{Due: snapshot.Nodes[2:]}, 0
		if pace(&removals, snapshot, &view{claims: []*karpv1.NodeClaim{claim}}, now) {
			got = removals.MaxDueEvictions
		}
		if got != c.want {
			t.Errorf("%s: %d more pods may move, want %d", name, got, c.want)
		}
	}
}

func TestOnlyALargeIdleClusterIsSearchedLessOften(t *testing.T) {
	for name, c := range map[string]struct {
		took  time.Duration
		nodes int
		idle  bool
		want  time.Duration
	}{
		"a small cluster":        {nodes: 100, idle: true, want: 3 * time.Second},
		"a large one":            {nodes: 500, idle: true, want: 10 * time.Second},
		"a very large one":       {nodes: 5000, idle: true, want: 15 * time.Second},
		"the same while it acts": {nodes: 5000, want: 3 * time.Second},
		"a slow search":          {took: 5 * time.Second, nodes: 5000, idle: true, want: 20 * time.Second},
	} {
		if got := pauseAfter(c.took, c.nodes, c.idle); got != c.want {
			t.Errorf("%s: got a pause of %s, want %s", name, got, c.want)
		}
	}
}
