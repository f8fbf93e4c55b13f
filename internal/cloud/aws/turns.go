package aws

import (
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

const (
	// turnKept is how long after its time a turn may still be taken.
	turnKept = time.Minute
	// horizon is how far ahead turns are given, since that of a claim which is deleted meanwhile is lost.
	horizon = 30 * time.Second
)

// turns gives each launch of a burst a time at which EC2 will take it. To wait in the
// call instead would tie up the workers that also register the nodes launched before.
type turns struct {
	limiter *rate.Limiter
	clock   clock.PassiveClock
	given   *cache.Expiring
}

func newTurns(rateFactor float64, clock clock.Clock) *turns {
	return &turns{awsapi.Limiter("CreateFleet", rateFactor), clock, cache.NewExpiringWithClock(clock)}
}

// take returns how long a claim must wait, or 0 and uses its turn up.
func (t *turns) take(claim types.UID) time.Duration {
	now := t.clock.Now()
	at, ok := t.given.Get(claim)
	if !ok {
		if t.limiter.TokensAt(now) < -horizon.Seconds()*float64(t.limiter.Limit()) {
			return wait.Jitter(horizon/2, 1)
		}
		at = now.Add(t.limiter.ReserveN(now, 1).DelayFrom(now))
	}
	left := max(at.(time.Time).Sub(now), 0)
	if left == 0 {
		t.given.Delete(claim)
	} else {
		t.given.Set(claim, at, left+turnKept)
	}
	return left
}
