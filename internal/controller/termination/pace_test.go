package termination

import (
	"testing"
	"time"
)

func TestEvictionsKeepToTheCapInAnyMinute(t *testing.T) {
	var p pace
	var taken []int
	for second := range 130 {
		if p.take(2, time.Unix(int64(second), 0)) {
			taken = append(taken, second)
		}
	}
	if len(taken) != 6 || taken[2] != 60 || taken[5] != 121 {
		t.Errorf("evicted at the seconds %v", taken)
	}
}
