package leader

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestARivalIsLiveUntilItsLeaseHasStoodStill(t *testing.T) {
	type look struct {
		at, stamped time.Duration
		holder      string
		live        bool
	}
	const s = time.Second
	for name, looks := range map[string][]look{
		"it stops renewing":       {{0, 0, "a", true}, {14 * s, 0, "a", true}, {15 * s, 0, "a", false}},
		"it keeps renewing":       {{0, 0, "a", true}, {14 * s, 13 * s, "a", true}, {28 * s, 13 * s, "a", true}},
		"it releases":             {{0, 0, "a", true}, {s, s, "", false}},
		"it is long dead":         {{0, -time.Hour, "a", false}},
		"its clock is far behind": {{0, -time.Hour, "a", false}, {2 * s, 2*s - time.Hour, "a", true}},
		"its clock is ahead":      {{0, time.Hour, "a", true}, {15 * s, time.Hour, "a", false}},
	} {
		start, known := time.Unix(1_800_000_000, 0), rivals{}
		for _, l := range looks {
			lease := coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: &l.holder, RenewTime: new(metav1.NewMicroTime(start.Add(l.stamped)))}}
			if err := known.judge([]coordinationv1.Lease{lease}, start.Add(l.at)); (err != nil) != l.live {
				t.Errorf("%s: at %s got %v, want live: %t", name, l.at, err, l.live)
			}
		}
	}
}
