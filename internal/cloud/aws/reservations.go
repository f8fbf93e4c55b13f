package aws

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/aws/resolve"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/model"
)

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
	expiring := func(r awsv1.CapacityReservation) bool { return r.ID == id && r.State == awsv1.ReservationStateExpiring }
	if !slices.ContainsFunc(class.Status.CapacityReservations, expiring) {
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

// findReservations returns those that a class selects, and by ID how many of this cluster's nodes each can hold.
func (p *Provider) findReservations(ctx context.Context, class *awsv1.EC2NodeClass) ([]awsv1.CapacityReservation, map[string]int64, error) {
	if !p.options.ReservedCapacity || len(class.Spec.CapacityReservationSelectorTerms) == 0 {
		return nil, nil, nil
	}
	// Counted first, so that a launch in between is missed rather than counted twice.
	inside, err := p.claims(ctx, p.Client, func(claim *karpv1.NodeClaim) bool {
		return claim.Status.ProviderID != "" && claim.Labels[awsv1.LabelReservationID] != ""
	})
	if err != nil {
		return nil, nil, err
	}
	found, err := resolve.Reservations(ctx, p.AWS.EC2, class.Spec.CapacityReservationSelectorTerms, p.Clock.Now())
	if err != nil {
		return nil, nil, err
	}
	var status []awsv1.CapacityReservation
	places := map[string]int64{}
	for _, r := range found {
		status = append(status, r.CapacityReservation)
		places[r.ID] = r.Free
	}
	for _, claim := range inside {
		if _, ok := places[claim.Labels[awsv1.LabelReservationID]]; ok {
			places[claim.Labels[awsv1.LabelReservationID]]++
		}
	}
	return status, places, nil
}
