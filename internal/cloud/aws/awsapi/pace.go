package awsapi

import (
	"context"
	"strings"
	"sync"

	"github.com/aws/smithy-go/middleware"
	"golang.org/x/time/rate"
)

// share is how much of each of EC2's token buckets Tenon takes. The rest covers jitter.
const share = 0.9

// Limiter returns a token bucket that keeps within EC2's own for an operation. EC2 has one for each, by account and region.
func Limiter(operation string, factor float64) *rate.Limiter {
	burst, perSecond := 50.0, 5.0
	if strings.HasPrefix(operation, "Describe") { // The lower of the two limits, which holds for calls with no filter.
		perSecond = 10
	}
	if operation == "RunInstances" {
		burst, perSecond = 5, 2
	}
	return rate.NewLimiter(rate.Limit(share*perSecond*factor), int(share*burst))
}

// pacer makes each request wait for a token, retries included.
type pacer struct {
	factor  float64
	buckets sync.Map
}

func (p *pacer) install(stack *middleware.Stack) error {
	tokens, _ := p.buckets.LoadOrStore(stack.ID(), newBucket(Limiter(stack.ID(), p.factor)))
	wait := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		answered, err := tokens.(*bucket).take(ctx)
		if err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, err
		}
		defer answered()
		return next.HandleFinalize(ctx, in)
	}
	// Before the signature, which ages.
	return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Pace", wait), "Signing", middleware.Before)
}
