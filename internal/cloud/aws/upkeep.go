package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/arczonalshift"
	shifttypes "github.com/aws/aws-sdk-go-v2/service/arczonalshift/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/model"
)

// profileGrace keeps a new profile that no class's status names yet.
const profileGrace = time.Hour

// SweepTemplates deletes the launch templates that have not been used for a while.
func (p *Provider) SweepTemplates(ctx context.Context) error { return p.templates.sweep(ctx) }

// SweepProfiles deletes the instance profiles that no class or claim uses.
func (p *Provider) SweepProfiles(ctx context.Context) error {
	inUse, err := p.profilesInUse(ctx, nil)
	if err != nil {
		return err
	}
	return p.profiles.Sweep(ctx, p.Clock.Now().Add(-profileGrace), inUse.Has)
}

// profilesInUse passes over a class that is leaving, which may be nil. To delete a profile in use would cut its nodes off, so it reads afresh.
func (p *Provider) profilesInUse(ctx context.Context, leaving *awsv1.EC2NodeClass) (sets.Set[string], error) {
	var classes awsv1.EC2NodeClassList
	if err := p.Reader.List(ctx, &classes); err != nil {
		return nil, fmt.Errorf("listing EC2NodeClasses: %w", err)
	}
	claims, err := p.claims(ctx, p.Reader, func(*karpv1.NodeClaim) bool { return true })
	names := sets.New[string]()
	for _, class := range classes.Items {
		if leaving == nil || class.UID != leaving.UID {
			names.Insert(class.Status.InstanceProfile, class.Spec.InstanceProfile)
		}
	}
	for _, claim := range claims {
		names.Insert(claim.Annotations[awsv1.AnnotationInstanceProfile])
	}
	return names, err
}

// FollowReservations vacates capacity blocks that are about to end, and relabels the nodes whose reservation has.
func (p *Provider) FollowReservations(ctx context.Context) error {
	reserved, err := p.claims(ctx, p.Client, func(claim *karpv1.NodeClaim) bool {
		return claim.Labels[karpv1.LabelCapacityType] == karpv1.CapacityTypeReserved && claim.Status.ProviderID != "" && claim.DeletionTimestamp == nil
	})
	errs := []error{err}
	for _, claim := range reserved {
		if claim.Labels[awsv1.LabelReservationType] == awsv1.ReservationTypeCapacityBlock {
			err = p.vacateIfExpiring(ctx, claim.DeepCopy())
		} else {
			err = p.demoteIfOutside(ctx, claim.DeepCopy())
		}
		errs = append(errs, client.IgnoreNotFound(err))
	}
	return errors.Join(errs...)
}

func (p *Provider) vacateIfExpiring(ctx context.Context, claim *karpv1.NodeClaim) error {
	class, id := &awsv1.EC2NodeClass{}, claim.Labels[awsv1.LabelReservationID]
	if err := p.Client.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, class); err != nil {
		return err
	}
	if !slices.ContainsFunc(class.Status.CapacityReservations, func(r awsv1.CapacityReservation) bool { return r.ID == id && r.State == awsv1.ReservationStateExpiring }) {
		return nil
	}
	p.Recorder.Publish(claim, event.Event{Reason: "CapacityBlockExpiring", Message: "The node leaves, because the capacity block " + id + " is about to end"})
	return p.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID})
}

func (p *Provider) demoteIfOutside(ctx context.Context, claim *karpv1.NodeClaim) error {
	instance, err := p.instances.recent(ctx, claim.Status.ProviderID)
	if err != nil || instance == nil || !hasState(instance, ec2types.InstanceStateNameRunning) || aws.ToString(instance.CapacityReservationId) != "" {
		return err
	}
	price := p.describeInstance(instance, p.typeFinder(ctx)).Price
	p.Log.Info("a node has fallen out of its reservation, and is on-demand now", "nodeclaim", claim.Name)
	return p.relabel(ctx, claim, func(meta *metav1.ObjectMeta) {
		metav1.SetMetaDataLabel(meta, karpv1.LabelCapacityType, karpv1.CapacityTypeOnDemand)
		metav1.SetMetaDataAnnotation(meta, model.AnnotationHourlyPrice, price.String())
		for _, key := range []string{awsv1.LabelReservationID, awsv1.LabelReservationType, awsv1.LabelReservationInterruptible} {
			delete(meta.Labels, key)
		}
	})
}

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
