package awssim

import (
	"cmp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/utils/ptr"

	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

// subnetAddresses is what a /19 has, less the five that AWS keeps.
const subnetAddresses = 8187

func (s *Server) count(match func(*Instance) bool) (n int32) {
	for _, instance := range s.instances {
		if instance.Ended.IsZero() && match(instance) {
			n++
		}
	}
	return n
}

func (s *Server) freeAddresses(subnet Subnet) int32 {
	return ptr.Deref(subnet.Addresses, subnetAddresses) - s.count(func(i *Instance) bool { return i.Subnet == subnet.ID })
}

func (s *Server) describeSubnets(in *ec2.DescribeSubnetsInput) (out ec2.DescribeSubnetsOutput, err error) {
	l := listing[ec2types.Subnet]{filters: in.Filters}
	for _, subnet := range s.account.Subnets {
		l.offer(ec2types.Subnet{
			SubnetId: &subnet.ID, AvailabilityZone: &subnet.Zone, AvailabilityZoneId: new(zoneID(subnet.Zone)),
			AvailableIpAddressCount: new(s.freeAddresses(subnet)), Tags: awsapi.Tags(subnet.Tags),
		}, fields{"subnet-id": subnet.ID}, subnet.Tags)
	}
	out.Subnets, out.NextToken, err = l.page(in.NextToken, in.MaxResults, 1000)
	return out, err
}

func (s *Server) describeGroups(in *ec2.DescribeSecurityGroupsInput) (out ec2.DescribeSecurityGroupsOutput, err error) {
	l := listing[ec2types.SecurityGroup]{filters: in.Filters}
	for _, g := range s.account.SecurityGroups {
		l.offer(ec2types.SecurityGroup{GroupId: &g.ID, GroupName: &g.Name, Tags: awsapi.Tags(g.Tags)}, fields{"group-id": g.ID, "group-name": g.Name}, g.Tags)
	}
	out.SecurityGroups, out.NextToken, err = l.page(in.NextToken, in.MaxResults, 1000)
	return out, err
}

// reservation returns one that has not ended.
func (s *Server) reservation(id string) (Reservation, bool) {
	i := slices.IndexFunc(s.account.Reservations, func(r Reservation) bool { return r.ID == id && (r.Ends == nil || r.Ends.After(time.Now())) })
	if i < 0 {
		return Reservation{}, false
	}
	return s.account.Reservations[i], true
}

func (s *Server) freePlaces(r Reservation) int32 {
	return max(r.Count-s.count(func(i *Instance) bool { return i.Reservation == r.ID }), 0)
}

func (s *Server) describeReservations(in *ec2.DescribeCapacityReservationsInput) (out ec2.DescribeCapacityReservationsOutput, err error) {
	l := listing[ec2types.CapacityReservation]{filters: in.Filters}
	for _, r := range s.account.Reservations {
		item := ec2types.CapacityReservation{
			CapacityReservationId:  &r.ID,
			InstanceType:           &r.InstanceType,
			AvailabilityZone:       &r.Zone,
			OwnerId:                new(accountID),
			EndDate:                r.Ends,
			TotalInstanceCount:     &r.Count,
			AvailableInstanceCount: new(s.freePlaces(r)),
			Interruptible:          &r.Interruptible,
			Tags:                   awsapi.Tags(r.Tags),
			InstanceMatchCriteria:  ec2types.InstanceMatchCriteriaTargeted,
			ReservationType:        ec2types.CapacityReservationTypeDefault,
			State:                  ec2types.CapacityReservationStateActive,
		}
		if r.CapacityBlock {
			item.ReservationType = ec2types.CapacityReservationTypeCapacityBlock
		}
		if _, active := s.reservation(r.ID); !active {
			item.State = ec2types.CapacityReservationStateExpired
		}
		l.offer(item, fields{"state": string(item.State)}, r.Tags)
	}
	out.CapacityReservations, out.NextToken, err = l.page(in.NextToken, in.MaxResults, 1000)
	return out, err
}

func (s *Server) describePlacementGroups(in *ec2.DescribePlacementGroupsInput) (out ec2.DescribePlacementGroupsOutput, err error) {
	for _, g := range s.account.PlacementGroups {
		if slices.Contains(in.GroupIds, g.ID) || slices.Contains(in.GroupNames, cmp.Or(g.Name, g.ID)) {
			out.PlacementGroups = append(out.PlacementGroups, ec2types.PlacementGroup{
				GroupId:        &g.ID,
				GroupName:      &g.Name,
				Strategy:       ec2types.PlacementStrategy(g.Strategy),
				PartitionCount: &g.Partitions,
				State:          ec2types.PlacementGroupStateAvailable,
			})
		}
	}
	if len(out.PlacementGroups) == 0 {
		return out, refuse("InvalidPlacementGroup.Unknown", "The placement group is unknown.")
	}
	return out, nil
}
