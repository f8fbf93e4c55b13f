package lifecycle

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

func TestAPoolsPauseDoublesWithEachRoundOfFailures(t *testing.T) {
	pool, now, serial := &karpv1.NodePool{}, time.Unix(1_800_000_000, 0), 0
	claimOf := func(created time.Time) *karpv1.NodeClaim {
		serial++
		return &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(serial), CreationTimestamp: metav1.NewTime(created)}}
	}
	failRound := func() time.Duration {
		round := []*karpv1.NodeClaim{claimOf(now), claimOf(now)}
		now = now.Add(time.Minute)
		for _, claim := range append(round, round...) {
			if err := NoteFailure(pool, claim, Failure{}, now); err != nil {
				t.Fatal(err)
			}
		}
		pause := model.BackoffOf(pool).Until.Sub(now)
		now = now.Add(pause)
		return pause / time.Minute
	}
	var got []time.Duration
	for range 8 {
		got = append(got, failRound())
	}
	if diff := cmp.Diff([]time.Duration{0, 1, 2, 4, 8, 16, 30, 30}, got); diff != "" {
		t.Errorf("minutes of pause (-want +got):\n%s", diff)
	}

	if NoteSuccess(pool, claimOf(now.Add(-time.Hour))); model.BackoffOf(pool).Failures != 8 {
		t.Error("a node from before the failures ended the back-off")
	}
	for name, end := range map[string]func(){
		"a success": func() { NoteSuccess(pool, claimOf(now)) },
		"an edit":   func() { pool.Generation++ },
		"a lull":    func() { now = now.Add(2 * time.Hour) },
	} {
		failRound()
		if end(); failRound() != 0 {
			t.Errorf("%s did not end the back-off", name)
		}
	}
}
