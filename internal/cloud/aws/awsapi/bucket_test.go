package awsapi

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

func TestDelayedRequestsArriveWithinTheLimit(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			tokens, server := newBucket(Limiter("CreateFleet", 1)), rate.NewLimiter(5, 50)
			var throttled atomic.Int64
			var requests sync.WaitGroup
			var delivery time.Time
			for range 300 {
				answered, err := tokens.take(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				// The network stalls, and then delivers all that it held.
				if !time.Now().Before(delivery) {
					delivery = time.Now().Add(time.Duration(random.Int64N(int64(transit))))
				}
				delay := time.Until(delivery)
				requests.Go(func() {
					defer answered()
					<-time.After(delay)
					if !server.Allow() {
						throttled.Add(1)
					}
				})
			}
			requests.Wait()
			if throttled.Load() > 0 {
				t.Errorf("seed %d: %d requests were throttled", seed, throttled.Load())
			}
		})
	}
}

func TestTokensComeBackAtTheRate(t *testing.T) {
	for name, test := range map[string]struct {
		answers bool
		want    time.Duration
	}{
		"answered at once": {answers: true, want: time.Second},
		"never answered":   {want: transit + time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tokens, start := newBucket(rate.NewLimiter(10, 20)), time.Now()
				for range 30 {
					answered, err := tokens.take(t.Context())
					if err != nil {
						t.Fatal(err)
					}
					if test.answers {
						answered()
					}
				}
				if got := time.Since(start); got != test.want {
					t.Errorf("ten requests beyond the burst took %v of simulated time, want %v", got, test.want)
				}
			})
		})
	}
}

func TestAWaitForATokenEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tokens := newBucket(rate.NewLimiter(1, 1))
		if _, err := tokens.take(t.Context()); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := tokens.take(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
	})
}
