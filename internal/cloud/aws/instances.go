package aws

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/utils/clock"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

// listingAge is how old a listing may be that only raises suspicions.
const listingAge = time.Minute

var providerIDPattern = regexp.MustCompile(`^aws:///[^/]*/(i-[0-9a-z]+)$`)

// InstanceID returns the instance that a provider ID names, or "" if it is not one of EC2's.
func InstanceID(providerID string) string {
	if parts := providerIDPattern.FindStringSubmatch(providerID); parts != nil {
		return parts[1]
	}
	return ""
}

func providerID(zone, id string) string { return "aws:///" + zone + "/" + id }

// instances reads and ends instances, many to a request. It is safe for concurrent use.
type instances struct {
	ec2     *ec2.Client
	cluster string
	clock   clock.PassiveClock

	describing  awsapi.Batcher[*ec2types.Instance]
	terminating awsapi.Batcher[struct{}]

	mu       sync.Mutex
	listing  map[string]*ec2types.Instance
	listedAt time.Time
}

func newInstances(client *ec2.Client, cluster string, clock clock.PassiveClock) *instances {
	s := &instances{ec2: client, cluster: cluster, clock: clock}
	// By ID and zone, since any other call fails as a whole while any zone is out.
	s.describing.Call = func(ctx context.Context, ids []string) (map[string]*ec2types.Instance, error) {
		return s.describe(ctx, &ec2.DescribeInstancesInput{InstanceIds: ids})
	}
	s.terminating.Call = func(ctx context.Context, ids []string) (map[string]struct{}, error) {
		_, err := client.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: ids})
		return nil, err
	}
	return s
}

func (s *instances) describe(ctx context.Context, input *ec2.DescribeInstancesInput) (map[string]*ec2types.Instance, error) {
	reservations, err := awsapi.All(ctx, ec2.NewDescribeInstancesPaginator(s.ec2, input),
		func(page *ec2.DescribeInstancesOutput) []ec2types.Reservation { return page.Reservations })
	byID := map[string]*ec2types.Instance{}
	for _, reservation := range reservations {
		for i := range reservation.Instances {
			if instance := &reservation.Instances[i]; instance.State != nil && instance.Placement != nil {
				byID[aws.ToString(instance.InstanceId)] = instance
			}
		}
	}
	return byID, err
}

// get returns nil if EC2 does not know the instance, or not yet.
func (s *instances) get(ctx context.Context, providerID string) (*ec2types.Instance, error) {
	zone, id := path.Dir(providerID), InstanceID(providerID)
	instance, err := s.describing.Do(ctx, zone, id)
	if err != nil && !awsapi.IsNotFound(err) {
		return nil, fmt.Errorf("describing %s: %w", id, err)
	}
	return instance, nil
}

// list returns the cluster's instances that have not ended, by ID.
func (s *instances) list(ctx context.Context, filters ...ec2types.Filter) (map[string]*ec2types.Instance, error) {
	found, err := s.describe(ctx, &ec2.DescribeInstancesInput{MaxResults: aws.Int32(1000), Filters: append(filters,
		awsapi.Filter("tag:"+awsapi.TagClusterName, s.cluster), awsapi.Filter("tag-key", awsv1.LabelNodeClass),
		awsapi.Filter("instance-state-name", "pending", "running", "stopping", "stopped", "shutting-down"),
	)})
	if err != nil {
		return nil, fmt.Errorf("listing instances: %w", err)
	}
	for id, instance := range found {
		if !s.owns(instance) {
			delete(found, id)
		}
	}
	return found, nil
}

// recent returns an instance from a listing that many callers share, or nil if it was not in it.
func (s *instances) recent(ctx context.Context, providerID string) (*ec2types.Instance, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clock.Since(s.listedAt) > listingAge {
		listing, err := s.list(ctx)
		// A failure is not repeated for each of a thousand claims.
		s.listing, s.listedAt = listing, s.clock.Now()
		if err != nil {
			return nil, err
		}
	}
	if s.listing == nil {
		return nil, fmt.Errorf("the last listing of instances failed, at %s", s.listedAt.Format(time.TimeOnly))
	}
	return s.listing[InstanceID(providerID)], nil
}

// owns goes by the tags that Karpenter and Tenon both launch with.
func (s *instances) owns(instance *ec2types.Instance) bool {
	tags := awsapi.TagMap(instance.Tags)
	_, pooled := tags[karpv1.LabelNodePool]
	_, classed := tags[awsv1.LabelNodeClass]
	return pooled && classed && tags[awsapi.TagClusterName] == s.cluster
}

func hasState(instance *ec2types.Instance, names ...ec2types.InstanceStateName) bool {
	return slices.Contains(names, instance.State.Name)
}
