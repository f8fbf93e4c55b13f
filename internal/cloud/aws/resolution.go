package aws

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/resolve"
	"tenon.sh/tenon/internal/cloud/supply"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

const (
	profileRefresh    = 15 * time.Minute
	validationRefresh = 30 * time.Minute
	longestMessage    = 1000
)

// step names one lookup for one state of a class.
type step struct {
	condition  string
	class      types.UID
	generation int64
	input      string
}

// resolution is one pass over a class's selectors.
type resolution struct {
	*Provider
	class      *awsv1.EC2NodeClass
	conditions lifecycle.Conditions
	known      facts
	// done has the steps that succeeded, and how long each holds once its result is stored.
	done map[step]time.Duration
	errs []error
}

// verdict is a step's finding that the class cannot be used, or the zero value.
type verdict struct{ reason, message string }

func (r *resolution) run(ctx context.Context) {
	r.done = map[step]time.Duration{}
	r.do(ctx, awsv1.ConditionAMIsReady, r.cluster.Load().version, r.options.ImageRefresh, r.images)
	r.do(ctx, awsv1.ConditionSubnetsReady, "", r.options.SubnetRefresh, r.findSubnets)
	r.do(ctx, awsv1.ConditionSecurityGroupsReady, "", 0, r.securityGroups)
	r.do(ctx, awsv1.ConditionInstanceProfileReady, "", profileRefresh, r.instanceProfile)

	// These two steps find the facts, which are kept only if neither fails.
	r.known, _ = r.facts.get(r.class)
	failures := len(r.errs)
	r.do(ctx, awsv1.ConditionPlacementGroupReady, "", 0, r.placementGroup)
	if r.options.ReservedCapacity {
		r.do(ctx, awsv1.ConditionCapacityReservationsReady, "", 0, r.reservations)
	} else {
		r.class.Status.CapacityReservations = nil
		r.conditions.Clear(awsv1.ConditionCapacityReservationsReady)
	}
	if len(r.errs) == failures {
		r.facts.set(r.class, r.known)
	}
	r.do(ctx, awsv1.ConditionValidationSucceeded, digestOf(r.class), validationRefresh, r.validate)
}

// do runs a step, unless it succeeded less than lasts ago. Any change to the class's annotations has it run again.
// A step that fails leaves what it last found, so that a passing error neither stops launches nor drifts nodes.
func (r *resolution) do(ctx context.Context, condition, input string, lasts time.Duration, find func(context.Context) (verdict, error)) {
	annotations := maps.Clone(r.class.Annotations)
	delete(annotations, supply.AnnotationLearned)
	key := step{condition, r.class.UID, r.class.Generation, input + decimalHash(fmt.Append(nil, annotations))}
	now := r.Clock.Now()
	last := r.conditions.Get(condition)
	current := last != nil && last.ObservedGeneration == r.class.Generation && last.Status != metav1.ConditionUnknown
	if _, fresh := r.fresh.Get(key); fresh && current && last.Status == metav1.ConditionTrue {
		return
	}
	switch found, err := find(ctx); {
	case err != nil:
		r.errs = append(r.errs, err)
		if current {
			r.Recorder.Publish(r.class, event.Event{
				Warning: true,
				Reason:  "ResolutionFailed",
				Quiet:   time.Hour,
				Message: condition + " stays as it was, because AWS could not be asked; see the log",
			})
		} else {
			r.conditions.Set(lifecycle.Unknown(condition, "ResolutionFailed", brief(err)), now)
		}
	case found.reason != "":
		r.conditions.Set(lifecycle.False(condition, found.reason, found.message), now)
	default:
		// A little short, so that the next regular pass finds it due.
		r.done[key] = lasts - time.Second
		r.conditions.Set(lifecycle.True(condition), now)
	}
}

func (r *resolution) images(ctx context.Context) (verdict, error) {
	// The images in the status may stand in for missing ones only if this very spec selected them.
	class := *r.class
	last := r.conditions.Get(awsv1.ConditionAMIsReady)
	if last == nil || last.ObservedGeneration != class.Generation || last.Status != metav1.ConditionTrue {
		class.Status.AMIs = nil
	}
	images, err := resolve.Images(ctx, r.AWS, &class, r.cluster.Load().version, r.Clock.Now())
	if errors.Is(err, resolve.ErrUnsupportedAlias) {
		return verdict{"UnsupportedAlias", err.Error()}, nil
	}
	if err != nil {
		return verdict{}, err
	}
	r.class.Status.AMIs = images
	if len(images) == 0 {
		return verdict{"AMINotFound", "spec.amiSelectorTerms match no available image in " + r.AWS.Region}, nil
	}
	return verdict{}, nil
}

func (r *resolution) findSubnets(ctx context.Context) (verdict, error) {
	subnets, err := resolve.Subnets(ctx, r.AWS.EC2, r.class.Spec.SubnetSelectorTerms)
	if err != nil {
		return verdict{}, err
	}
	r.subnets.observe(subnets)
	r.class.Status.Subnets = nil
	for _, subnet := range subnets {
		r.class.Status.Subnets = append(r.class.Status.Subnets, subnet.Subnet)
	}
	if len(subnets) == 0 {
		return verdict{"SubnetsNotFound", "spec.subnetSelectorTerms match no subnet in " + r.AWS.Region}, nil
	}
	return verdict{}, nil
}

func (r *resolution) securityGroups(ctx context.Context) (verdict, error) {
	groups, err := resolve.SecurityGroups(ctx, r.AWS.EC2, r.class.Spec.SecurityGroupSelectorTerms)
	if err != nil {
		return verdict{}, err
	}
	r.class.Status.SecurityGroups = groups
	if len(groups) == 0 {
		return verdict{"SecurityGroupsNotFound", "spec.securityGroupSelectorTerms match no security group in " + r.AWS.Region}, nil
	}
	return verdict{}, nil
}

func (r *resolution) instanceProfile(ctx context.Context) (verdict, error) {
	name := r.class.Spec.InstanceProfile
	if r.class.Spec.Role != "" {
		var err error
		if name, err = r.profiles.Ensure(ctx, r.class); err != nil {
			return verdict{}, err
		}
	}
	r.class.Status.InstanceProfile = name
	return verdict{}, nil
}

func (r *resolution) placementGroup(ctx context.Context) (verdict, error) {
	group, err := resolve.PlacementGroup(ctx, r.AWS.EC2, r.class.Spec.PlacementGroupSelector)
	if err != nil {
		return verdict{}, err
	}
	r.known.group = group
	if group.ID == "" && r.class.Spec.PlacementGroupSelector != nil {
		return verdict{"PlacementGroupNotFound", "spec.placementGroupSelector matches no available placement group in " + r.AWS.Region}, nil
	}
	return verdict{}, nil
}

func (r *resolution) reservations(ctx context.Context) (verdict, error) {
	found, places, err := r.findReservations(ctx, r.class)
	if err != nil {
		return verdict{}, err
	}
	r.class.Status.CapacityReservations, r.known.places = found, places
	return verdict{}, nil
}

var requestID = regexp.MustCompile(`RequestID: [^,]*, |Encoded authorization failure message: \S+`)

// brief leaves out the request ID, which would make each failure a new status.
func brief(err error) string {
	return fmt.Sprintf("%.*s", longestMessage, requestID.ReplaceAllString(err.Error(), ""))
}
