package disruption

import (
	"errors"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

func TestADrainHoldsUpItsOwnPoolForAMinute(t *testing.T) {
	now := time.Unix(1000, 0)
	in := func(pool string) *karpv1.NodeClaim {
		return &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{karpv1.LabelNodePool: pool}}}
	}
	for age, want := range map[time.Duration]int{time.Second: 1, time.Hour: 2} {
		draining := in("a")
		draining.DeletionTimestamp, draining.Annotations = new(metav1.NewTime(now.Add(-age))), map[string]string{lifecycle.AnnotationDisruption: "{}"}
		if got := withoutLandingPools([]*karpv1.NodeClaim{in("a"), in("b")}, &view{claims: []*karpv1.NodeClaim{draining}}, now); len(got) != want {
			t.Errorf("%s into the drain, %d nodes are left to look at, want %d", age, len(got), want)
		}
	}
}

func TestNoConsolidationBeginsWhileAMoveIsAboutToCommit(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		stage lifecycle.MoveStage
		age   time.Duration
		want  int
	}{
		"waiting for replacements":    {lifecycle.MoveLaunched, time.Second, 1},
		"steered":                     {lifecycle.MoveSteered, time.Second, 0},
		"waiting long for successors": {lifecycle.MoveSteered, 2 * time.Minute, 1},
	} {
		// The member is of the pool with the optional node, and the lead of another.
		lead := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "lead", Labels: map[string]string{karpv1.LabelNodePool: "other"}}}
		member, record := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "member"}}, lifecycle.NewDisruptionRecord(underutilized, now)
		record.Move = &lifecycle.MoveRecord{Lead: "lead"}
		if err := errors.Join(record.WriteTo(member), record.AtStage(c.stage, now.Add(-c.age)).WriteTo(lead)); err != nil {
			t.Fatal(err)
		}
		if got := withoutLandingPools([]*karpv1.NodeClaim{{}}, &view{claims: []*karpv1.NodeClaim{lead, member}}, now); len(got) != c.want {
			t.Errorf("%s: %d nodes may be consolidated, want %d", name, len(got), c.want)
		}
	}
}

func TestAPoolIsNotConsolidatedWhilePodsWaitForItsReservedNodes(t *testing.T) {
	for stage, want := range map[model.Stage]int{model.Registered: 2, model.Initialized: 1} {
		snapshot := &model.Snapshot{Pending: []*model.Pod{{Passes: []string{"new"}}}, Nodes: []*model.Node{
			{Claim: "new", Pool: "web", Stage: stage, Reserved: true}, {Claim: "a", Pool: "batch"}, {Claim: "b", Pool: "web"},
		}}
		if got := withoutAwaitedPools(slices.Clone(snapshot.Nodes[1:]), snapshot); !slices.Equal(got, snapshot.Nodes[1:1+want]) {
			t.Errorf("with the reserved node at stage %d, %d nodes may go, want the first %d", stage, len(got), want)
		}
	}
}
