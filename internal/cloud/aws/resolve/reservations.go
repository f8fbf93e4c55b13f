package resolve

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

// blockNotice is how long before its end a capacity block is vacated. EC2 begins to end its instances ten minutes later.
const blockNotice = 40 * time.Minute

// Reservation is a selected capacity reservation and how many more instances it has room for.
type Reservation struct {
	awsv1.CapacityReservation
	Free int64
}

// Reservations returns the active ones, in the order of their IDs.
func Reservations(ctx context.Context, client *ec2.Client, terms []awsv1.CapacityReservationSelectorTerm, now time.Time) ([]Reservation, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	// One listing serves all terms, and an ID that has gone cannot fail it.
	active, err := awsapi.All(ctx, ec2.NewDescribeCapacityReservationsPaginator(client, &ec2.DescribeCapacityReservationsInput{
		Filters: []ec2types.Filter{awsapi.Filter("state", string(ec2types.CapacityReservationStateActive))}, MaxResults: aws.Int32(pageSize),
	}), func(page *ec2.DescribeCapacityReservationsOutput) []ec2types.CapacityReservation {
		return page.CapacityReservations
	})
	if err != nil {
		return nil, fmt.Errorf("listing capacity reservations: %w", err)
	}
	found := map[string]Reservation{}
	for _, r := range active {
		usable := r.EndDate == nil || r.EndDate.After(now)
		if usable && slices.ContainsFunc(terms, func(term awsv1.CapacityReservationSelectorTerm) bool { return selects(term, r) }) {
			found[aws.ToString(r.CapacityReservationId)] = reservationOf(r, now)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Reservation) int { return strings.Compare(a.ID, b.ID) }), nil
}

func selects(term awsv1.CapacityReservationSelectorTerm, r ec2types.CapacityReservation) bool {
	is := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	tags := awsapi.TagMap(r.Tags)
	for key, wanted := range term.Tags {
		if actual, ok := tags[key]; !ok || wanted != "*" && wanted != actual {
			return false
		}
	}
	return (term.ID != "" || len(term.Tags) > 0 || term.InstanceMatchCriteria != "") && is(term.ID, aws.ToString(r.CapacityReservationId)) &&
		is(term.OwnerID, aws.ToString(r.OwnerId)) && is(term.InstanceMatchCriteria, string(r.InstanceMatchCriteria))
}

func reservationOf(r ec2types.CapacityReservation, now time.Time) Reservation {
	status := awsv1.CapacityReservation{
		ID:                    aws.ToString(r.CapacityReservationId),
		AvailabilityZone:      aws.ToString(r.AvailabilityZone),
		InstanceType:          aws.ToString(r.InstanceType),
		OwnerID:               aws.ToString(r.OwnerId),
		InstanceMatchCriteria: string(r.InstanceMatchCriteria),
		Interruptible:         aws.ToBool(r.Interruptible),
		ReservationType:       awsv1.ReservationTypeDefault,
		State:                 awsv1.ReservationStateActive,
	}
	if r.EndDate != nil {
		status.EndTime = new(metav1.NewTime(r.EndDate.Truncate(time.Second)))
	}
	if r.ReservationType == ec2types.CapacityReservationTypeCapacityBlock {
		status.ReservationType = awsv1.ReservationTypeCapacityBlock
		if r.EndDate != nil && r.EndDate.Sub(now) <= blockNotice {
			status.State = awsv1.ReservationStateExpiring
		}
	}
	if r.Tenancy == ec2types.CapacityReservationTenancyDedicated { // Its nodes may stay, but reserved launches are of default tenancy.
		return Reservation{status, 0}
	}
	return Reservation{status, int64(aws.ToInt32(r.AvailableInstanceCount))}
}
