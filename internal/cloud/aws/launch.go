package aws

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

// launchRounds lets one call go from reserved to spot to on-demand capacity, and make a lost template again.
const launchRounds = 4

// errAgain marks a failure that the next attempt may not meet.
var errAgain = errors.New("trying again")

// Launch implements cloud.Provider. A new attempt begins only once the last is known to have launched nothing.
func (p *Provider) Launch(ctx context.Context, claim *karpv1.NodeClaim) (instance *cloud.Instance, err error) {
	if wait := p.turns.take(claim.UID); wait > 0 {
		return nil, &cloud.BusyError{Wait: wait}
	}
	var shortage error
	for range launchRounds {
		instance, err = p.launchOnce(ctx, claim)
		_, byEC2 := errors.AsType[*refusedFleet](err)
		switch {
		case apierrors.IsConflict(err):
			if err := p.reread(ctx, claim); err != nil {
				return nil, err
			}
		case byEC2 && errors.Is(err, cloud.ErrNoCapacity):
			shortage = err
		case shortage != nil && errors.Is(err, cloud.ErrNoCapacity): // What EC2 said tells more than that nothing is left.
			return nil, shortage
		case !errors.Is(err, errAgain):
			return instance, withReason(err)
		}
	}
	return nil, withReason(err)
}

// reread brings a claim's metadata up to date, if it is still to be launched.
func (p *Provider) reread(ctx context.Context, claim *karpv1.NodeClaim) error {
	var fresh karpv1.NodeClaim
	if err := p.Reader.Get(ctx, client.ObjectKeyFromObject(claim), &fresh); err != nil {
		return err
	}
	if fresh.UID != claim.UID || fresh.DeletionTimestamp != nil || fresh.Status.ProviderID != "" {
		return fmt.Errorf("NodeClaim %s was deleted or launched meanwhile", claim.Name)
	}
	claim.ObjectMeta = fresh.ObjectMeta
	return nil
}

func (p *Provider) launchOnce(ctx context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	a, err := attemptOf(claim)
	if err != nil {
		return nil, err
	}
	repeated := !a.Spent
	if !repeated {
		if a, err = p.begin(ctx, claim, a.Number+1); err != nil {
			return nil, err
		}
	}
	output, err := p.AWS.EC2.CreateFleet(ctx, a.request(claim), awsapi.Once)
	if err == nil {
		return p.conclude(ctx, claim, a, output)
	}
	if !awsapi.IsRefusal(err) {
		if !awsapi.IsThrottled(err) {
			p.unanswered.Set(claim.UID, nil, visibleWithin)
		}
		return nil, fmt.Errorf("launching: %w", err)
	}
	// The refusal of a repeat says nothing of what the first request did. Only time and the instance's tag can tell.
	if repeated || awsapi.Code(err) == "IdempotentParameterMismatch" {
		if found, findErr := p.findLaunched(ctx, claim); found != nil || findErr != nil {
			return found, findErr
		}
		if p.mayYetShow(claim, a) {
			return nil, fmt.Errorf("waiting to see whether an earlier request launched an instance: %w", err)
		}
	}
	if awsapi.IsNotFound(err) && reasonOf(err.Error()) == reasonNoTemplate {
		p.templates.forget(a.templateNames())
		err = fmt.Errorf("%w; %w", err, errAgain)
	}
	return nil, p.spend(ctx, claim, a, fmt.Errorf("launching: %w", err))
}

// mayYetShow reports whether an instance of an attempt could be too new to be seen.
// The last leader may have sent it just before it went.
func (p *Provider) mayYetShow(claim *karpv1.NodeClaim, a *attempt) bool {
	_, lately := p.unanswered.Get(claim.UID)
	return lately || min(p.Clock.Since(a.At), p.Clock.Since(p.started)) < visibleWithin
}

// begin stores the next attempt, with the state of the class that it was made from.
func (p *Provider) begin(ctx context.Context, claim *karpv1.NodeClaim, number int) (*attempt, error) {
	class, err := p.launchableClass(ctx, claim.Spec.NodeClassRef.Name)
	if err != nil {
		return nil, err
	}
	types, err := p.typesOf(ctx, class)
	if err == nil {
		types, err = p.Overlay.Apply(ctx, claim, types)
	}
	if err != nil {
		return nil, &cloud.LaunchError{Reason: "InstanceTypeResolutionFailed", Err: err}
	}
	order, chosen := cloud.OrderOf(claim, types)
	delete(order.Requests, resourceEnclaves) // Its device plugin brings that.
	choices, err := shortlist(order, p.shortages.mark(types, class, p.Clock.Now()))
	if err != nil {
		return nil, err
	}
	a, err := p.prepare(ctx, blueprint{class, claim, chosen}, choices)
	if err != nil {
		return nil, err
	}
	a.Number = number
	return a, p.store(ctx, claim, a, map[string]string{
		awsv1.AnnotationClassHash:        p.hashOf(class),
		awsv1.AnnotationClassHashVersion: hashVersion,
		awsv1.AnnotationInstanceProfile:  class.Status.InstanceProfile,
	})
}

// launchableClass bypasses the cache: a refusal deletes the claim, which may have been applied along with its class.
func (p *Provider) launchableClass(ctx context.Context, name string) (*awsv1.EC2NodeClass, error) {
	class, err := readClass(ctx, p.Reader, name)
	if err != nil {
		return nil, err
	}
	switch ready := meta.FindStatusCondition(class.Status.Conditions, awsv1.ConditionReady); {
	case class.DeletionTimestamp != nil:
		return nil, fmt.Errorf("%w: EC2NodeClass %s is being deleted", cloud.ErrClassNotReady, name)
	case ready == nil || ready.Status == metav1.ConditionUnknown || ready.ObservedGeneration != class.Generation:
		return nil, &cloud.LaunchError{Reason: "NodeClassReadinessUnknown", Err: fmt.Errorf("EC2NodeClass %s has not been checked yet", name)}
	case ready.Status == metav1.ConditionFalse:
		return nil, fmt.Errorf("%w: EC2NodeClass %s has %s", cloud.ErrClassNotReady, name, ready.Message)
	default:
		return class, nil
	}
}

// conclude reads EC2's answer, which may have errors beside an instance.
func (p *Provider) conclude(ctx context.Context, claim *karpv1.NodeClaim, a *attempt, output *ec2.CreateFleetOutput) (*cloud.Instance, error) {
	refused := p.learnFrom(claim, a, output.Errors)
	for _, launched := range output.Instances {
		if len(launched.InstanceIds) > 0 {
			return p.describeLaunch(ctx, claim, a, launched)
		}
	}
	return nil, p.spend(ctx, claim, a, refused)
}

// spend notes that an attempt launched nothing, and returns why, unless that fails.
func (p *Provider) spend(ctx context.Context, claim *karpv1.NodeClaim, a *attempt, why error) error {
	if err := p.store(ctx, claim, &attempt{Number: a.Number, Spent: true}, nil); err != nil {
		return err
	}
	return why
}
