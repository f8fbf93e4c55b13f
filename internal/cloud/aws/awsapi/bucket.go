package awsapi

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// transit is how long a request may take to reach EC2. After that a slow call no longer holds up others.
const transit = 2 * time.Second

// bucket is a token bucket whose tokens start to refill only once their request has arrived.
// EC2 counts requests on arrival, so ones paced on departure exceed its limit when delays bunch them.
type bucket struct {
	taken    chan struct{}
	interval time.Duration
	// refills lets one token start to refill in each interval.
	refills *rate.Limiter
}

func newBucket(limit *rate.Limiter) *bucket {
	return &bucket{
		taken:    make(chan struct{}, limit.Burst()),
		interval: time.Duration(float64(time.Second) / float64(limit.Limit())),
		refills:  rate.NewLimiter(limit.Limit(), 1),
	}
}

// take waits for a token. The caller calls answered when its request has ended.
func (b *bucket) take(ctx context.Context) (answered func(), err error) {
	select {
	case b.taken <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	refill := sync.OnceFunc(b.scheduleRefill)
	overdue := time.AfterFunc(transit, refill)
	return func() {
		overdue.Stop()
		refill()
	}, nil
}

func (b *bucket) scheduleRefill() {
	time.AfterFunc(b.refills.Reserve().Delay()+b.interval, func() { <-b.taken })
}
