package aws

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/arczonalshift"
	shifttypes "github.com/aws/aws-sdk-go-v2/service/arczonalshift/types"
	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
)

// FollowZonalShifts reads which zones the cluster's traffic is shifted away from.
func (p *Provider) FollowZonalShifts(ctx context.Context) error {
	resource, err := p.AWS.Shifts.GetManagedResource(ctx, &arczonalshift.GetManagedResourceInput{ResourceIdentifier: &p.cluster.Load().arn})
	if err != nil {
		return fmt.Errorf("reading zonal shifts; turn them on for the cluster, or drop --enable-zonal-shift: %w", err)
	}
	now := sets.New[string]()
	for _, shift := range resource.ZonalShifts {
		if shift.AppliedStatus == shifttypes.AppliedStatusApplied {
			now.Insert(aws.ToString(shift.AwayFrom))
		}
	}
	for _, shift := range resource.Autoshifts {
		if shift.AppliedStatus == shifttypes.AutoshiftAppliedStatusApplied {
			now.Insert(aws.ToString(shift.AwayFrom))
		}
	}
	before := sets.New(p.shortages.shift(sets.List(now))...)
	var pools karpv1.NodePoolList
	if err := p.Client.List(ctx, &pools); err != nil {
		return fmt.Errorf("listing NodePools: %w", err)
	}
	for _, zone := range sets.List(now.SymmetricDifference(before)) {
		e := event.Event{Reason: "ZonalShiftCleared", Message: "The zone " + zone + " is in use again"}
		if now.Has(zone) {
			e = event.Event{Warning: true, Reason: "ZonalShiftActive", Message: "No instance is launched or ended in the zone " + zone}
		}
		for i := range pools.Items {
			if cloud.Serves(p, pools.Items[i].Spec.Template.Spec.NodeClassRef) {
				p.Recorder.Publish(&pools.Items[i], e)
			}
		}
	}
	return nil
}
