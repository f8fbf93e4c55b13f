package awssim

import (
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

const (
	shutdownTime = 300 * time.Millisecond
	maxIDs       = 1000
)

// Instance is a simulated machine.
type Instance struct {
	ID          string            `json:"id"`
	Type        string            `json:"type"`
	Zone        string            `json:"zone"`
	Subnet      string            `json:"subnet"`
	Image       string            `json:"image"`
	Market      string            `json:"market"`
	Tenancy     string            `json:"tenancy,omitempty"`
	Reservation string            `json:"reservation,omitempty"`
	Group       string            `json:"placementGroup,omitempty"`
	Partition   int32             `json:"partition,omitempty"`
	Tags        map[string]string `json:"tags"`
	Launched    time.Time         `json:"launched"`
	// Ended is when it began to shut down.
	Ended time.Time `json:"ended,omitzero"`

	Template *ec2types.RequestLaunchTemplateData `json:"-"`
	UserData []byte                              `json:"-"`

	// reclaimed is when a spot instance that was warned is taken away.
	reclaimed, impaired  time.Time
	retiring             bool
	booted, nodeFinished bool
}

// ProviderID is that of the instance's Node.
func (i *Instance) ProviderID() string { return "aws:///" + i.Zone + "/" + i.ID }

func (i *Instance) state() *ec2types.InstanceState {
	switch {
	case i.Ended.IsZero():
		return &ec2types.InstanceState{Name: ec2types.InstanceStateNameRunning}
	case time.Since(i.Ended) < shutdownTime:
		return &ec2types.InstanceState{Name: ec2types.InstanceStateNameShuttingDown}
	default:
		return &ec2types.InstanceState{Name: ec2types.InstanceStateNameTerminated}
	}
}

// visible returns the instances that have these IDs, or all. One that is unknown fails the call.
func (s *Server) visible(ids []string) ([]*Instance, error) {
	if len(ids) > maxIDs {
		return nil, refuse("InvalidParameterValue", "At most %d instance IDs are allowed.", maxIDs)
	}
	found := slices.DeleteFunc(slices.Clone(s.instances), func(i *Instance) bool {
		return time.Since(i.Launched) < s.account.VisibilityDelay.Duration || len(ids) > 0 && !slices.Contains(ids, i.ID)
	})
	if len(found) < len(ids) {
		return nil, refuse("InvalidInstanceID.NotFound", "Some of the instance IDs do not exist")
	}
	return found, nil
}

func (s *Server) describeInstances(in *ec2.DescribeInstancesInput) (out ec2.DescribeInstancesOutput, err error) {
	if len(in.InstanceIds) > 0 && in.MaxResults != nil {
		return out, refuse("InvalidParameterCombination", "The parameter instancesSet cannot be used with the parameter maxResults")
	}
	instances, err := s.visible(in.InstanceIds)
	l := listing[*Instance]{filters: in.Filters, err: err}
	for _, i := range instances {
		l.offer(i, fields{"instance-id": i.ID, "instance-state-name": string(i.state().Name)}, i.Tags)
	}
	page, next, err := l.page(in.NextToken, in.MaxResults, 1000)
	for _, i := range page {
		out.Reservations = append(out.Reservations, ec2types.Reservation{Instances: []ec2types.Instance{s.describe(i)}})
	}
	out.NextToken = next
	return out, err
}

func (s *Server) describe(i *Instance) ec2types.Instance {
	item := ec2types.Instance{
		InstanceId:   &i.ID,
		InstanceType: ec2types.InstanceType(i.Type),
		ImageId:      &i.Image,
		LaunchTime:   &i.Launched,
		State:        i.state(),
		Tags:         awsapi.Tags(i.Tags),
		Placement: &ec2types.Placement{
			AvailabilityZone:   &i.Zone,
			AvailabilityZoneId: new(zoneID(i.Zone)),
			Tenancy:            ec2types.Tenancy(i.Tenancy),
			PartitionNumber:    &i.Partition,
		},
	}
	if i.Market == "spot" {
		item.InstanceLifecycle, item.SpotInstanceRequestId = ec2types.InstanceLifecycleTypeSpot, new("sir-"+i.ID[2:])
	}
	if _, active := s.reservation(i.Reservation); active {
		item.CapacityReservationId = &i.Reservation
	}
	if !i.Ended.IsZero() {
		return item
	}
	item.SubnetId = &i.Subnet
	for n, nic := range i.Template.NetworkInterfaces {
		item.NetworkInterfaces = append(item.NetworkInterfaces, ec2types.InstanceNetworkInterface{InterfaceType: nic.InterfaceType})
		if n > 0 { // An instance's groups are its first interface's.
			continue
		}
		for _, group := range nic.Groups {
			item.SecurityGroups = append(item.SecurityGroups, ec2types.GroupIdentifier{GroupId: &group})
		}
	}
	return item
}

func (s *Server) describeStatus(in *ec2.DescribeInstanceStatusInput) (out ec2.DescribeInstanceStatusOutput, err error) {
	instances, err := s.visible(in.InstanceIds)
	l := listing[ec2types.InstanceStatus]{err: err}
	for _, i := range slices.DeleteFunc(instances, func(i *Instance) bool { return !i.Ended.IsZero() }) {
		healthy := &ec2types.InstanceStatusSummary{Status: ec2types.SummaryStatusOk}
		status := ec2types.InstanceStatus{InstanceId: &i.ID, InstanceState: i.state(), InstanceStatus: healthy, SystemStatus: healthy}
		if since := i.impaired; !since.IsZero() {
			status.SystemStatus = &ec2types.InstanceStatusSummary{
				Status: ec2types.SummaryStatusImpaired,
				Details: []ec2types.InstanceStatusDetails{
					{Name: ec2types.StatusNameReachability, Status: ec2types.StatusTypeFailed, ImpairedSince: &since},
				},
			}
		}
		if i.retiring {
			status.Events = []ec2types.InstanceStatusEvent{{Code: ec2types.EventCodeInstanceRetirement, Description: new("The instance is running on degraded hardware")}}
		}
		l.items = append(l.items, status)
	}
	out.InstanceStatuses, out.NextToken, err = l.page(in.NextToken, in.MaxResults, 1000)
	return out, err
}

// changeable returns the instances, if the stock policy lets the caller change them all.
func (s *Server) changeable(ids []string) ([]*Instance, error) {
	if len(ids) == 0 {
		return nil, refuse("MissingParameter", "No instance is named.")
	}
	instances, err := s.visible(ids)
	if i := slices.IndexFunc(instances, func(i *Instance) bool { return !s.owned(i.Tags, tagPool) }); i >= 0 {
		return nil, deny("a change to %s", instances[i].ID)
	}
	return instances, err
}

func (s *Server) terminate(in *ec2.TerminateInstancesInput) (out ec2.TerminateInstancesOutput, err error) {
	instances, err := s.changeable(in.InstanceIds)
	for _, i := range instances {
		s.end(i)
		out.TerminatingInstances = append(out.TerminatingInstances, ec2types.InstanceStateChange{InstanceId: &i.ID, CurrentState: i.state()})
	}
	return out, err
}

func (s *Server) end(i *Instance) {
	if i.Ended.IsZero() {
		i.Ended = time.Now()
		s.log.Info("terminated", "instance", i.ID)
		s.notify("EC2 Instance State-change Notification", map[string]string{"instance-id": i.ID, "state": "shutting-down"})
	}
}

func (s *Server) createTags(in *ec2.CreateTagsInput) (out ec2.CreateTagsOutput, err error) {
	tags := awsapi.TagMap(in.Tags)
	for key := range tags {
		if !slices.Contains([]string{"Name", "karpenter.sh/nodeclaim", tagEKS}, key) {
			return out, deny("the tag %s after a launch", key)
		}
	}
	instances, err := s.changeable(in.Resources)
	for _, i := range instances {
		maps.Copy(i.Tags, tags)
	}
	return out, err
}
