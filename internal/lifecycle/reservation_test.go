package lifecycle_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

func TestNextLift(t *testing.T) {
	start := time.Unix(1e9, 0)
	registered := []string{karpv1.ConditionRegistered}
	initialized := []string{karpv1.ConditionRegistered, karpv1.ConditionInitialized}
	for name, test := range map[string]struct {
		stages            []string
		awaited, rivalled bool
		progress, now     time.Duration
		want              lifecycle.Lift
	}{
		"before registration":      {now: time.Hour},
		"when its work is done":    {stages: registered, want: lifecycle.Lift{Now: true}},
		"while the node starts":    {stages: registered, awaited: true, now: 2 * time.Minute, want: lifecycle.Lift{Wake: start.Add(5 * time.Minute)}},
		"while others want in":     {stages: initialized, rivalled: true, want: lifecycle.Lift{Wake: start.Add(time.Minute)}},
		"when progress stops":      {stages: initialized, awaited: true, now: time.Minute, want: lifecycle.Lift{Now: true, Early: "no planned pod has landed for 1m0s"}},
		"at the deadline, however": {stages: initialized, awaited: true, progress: 5 * time.Minute, now: 5 * time.Minute, want: lifecycle.Lift{Now: true, Early: "it has lasted 5m0s"}},
	} {
		claim := &karpv1.NodeClaim{}
		for _, stage := range test.stages {
			lifecycle.ClaimConditions(claim).Set(lifecycle.True(stage), start)
		}
		got := lifecycle.Reservation{Claim: claim, Awaited: test.awaited, Rivalled: test.rivalled, Progress: start.Add(test.progress)}.NextLift(start.Add(test.now))
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
