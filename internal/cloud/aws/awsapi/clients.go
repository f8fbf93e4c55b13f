// Package awsapi holds the AWS SDK's clients, paced to EC2's request limits, and what all their callers share.
package awsapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/arczonalshift"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

const httpTimeout = 4 * time.Minute

// Clients reach one region of one account.
type Clients struct {
	Region string
	// RateFactor is how many times EC2's default request rates the account has.
	RateFactor float64

	EC2     *ec2.Client
	EKS     *eks.Client
	IAM     *iam.Client
	Pricing *pricing.Client
	SQS     *sqs.Client
	SSM     *ssm.Client
	Shifts  *arczonalshift.Client
}

// Connect finds the region and the credentials by the SDK's default chain.
func Connect(ctx context.Context, rateFactor float64) (*Clients, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithEC2IMDSRegion(), config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(httpTimeout)))
	if err == nil && cfg.Region == "" {
		err = errors.New("no region is set")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration; check AWS_REGION and AWS_PROFILE: %w", err)
	}
	return New(cfg, rateFactor), nil
}

// New returns the clients for a configuration.
func New(cfg aws.Config, rateFactor float64) *Clients {
	if cfg.Retryer == nil {
		// The SDK's budget of retries would be spent by one bad minute, for every caller at once.
		cfg.Retryer = func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) { o.RateLimiter = ratelimit.None })
		}
	}
	if cfg.HTTPClient == nil {
		cfg.HTTPClient = awshttp.NewBuildableClient()
	}
	cfg.HTTPClient = plainBodies{cfg.HTTPClient}
	pacer := &pacer{factor: rateFactor}
	return &Clients{
		Region: cfg.Region, RateFactor: rateFactor,
		EC2:     ec2.NewFromConfig(cfg, func(o *ec2.Options) { o.APIOptions = append(o.APIOptions, pacer.install) }),
		Pricing: pricing.NewFromConfig(cfg, func(o *pricing.Options) { o.Region = pricingRegion(cfg.Region) }),
		EKS:     eks.NewFromConfig(cfg), IAM: iam.NewFromConfig(cfg), SQS: sqs.NewFromConfig(cfg), SSM: ssm.NewFromConfig(cfg),
		Shifts: arczonalshift.NewFromConfig(cfg),
	}
}

// plainBodies hides a request body's WriteTo. The SDK's reports EOF as an error if the answer comes
// before net/http has finished with the body, and net/http then cuts the answer off.
type plainBodies struct{ aws.HTTPClient }

func (c plainBodies) Do(request *http.Request) (*http.Response, error) {
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = struct{ io.ReadCloser }{request.Body}
	}
	return c.HTTPClient.Do(request)
}

// pricingRegion is the nearest of the few regions that serve the price list.
func pricingRegion(region string) string {
	switch area, _, _ := strings.Cut(region, "-"); area {
	case "ap":
		return "ap-south-1"
	case "eu":
		return "eu-central-1"
	case "cn":
		return "cn-northwest-1"
	default:
		return "us-east-1"
	}
}

// Once turns the SDK's retries off for an EC2 call, so that a refusal is known to answer the only request that was sent.
func Once(o *ec2.Options) { o.Retryer = aws.NopRetryer{} }
