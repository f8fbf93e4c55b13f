package wake_test

import (
	"testing"
	"time"

	"tenon.sh/tenon/internal/controller/wake"
)

func TestOnlyAPassOverManyNodesIsFollowedByAPause(t *testing.T) {
	now := time.Unix(1e9, 0)
	for nodes, want := range map[int]time.Duration{100: 0, 500: time.Second, 5000: 2 * time.Second} {
		var pace wake.Pace
		pace.Began(now, nodes, 3*time.Second)
		if got := pace.Wait(now.Add(time.Second)); got != want {
			t.Errorf("a second after a pass over %d nodes the wait is %s, want %s", nodes, got, want)
		}
	}
}
