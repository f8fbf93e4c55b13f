package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/model"
)

// dryRunTypes is how many types may be refused before a class is.
const dryRunTypes = 4

// dryRun asks EC2 whether it would launch from the class. A policy or an image may rule some types out, so one that passes is enough.
func (r *resolution) dryRun(ctx context.Context) (verdict, error) {
	samples, err := r.samples(ctx)
	if err != nil {
		return verdict{}, err
	}
	found := verdict{"NoInstanceTypes", "no instance type in the subnets' zones suits the class's images and options"}
	for _, s := range samples[:min(len(samples), dryRunTypes)] {
		found, err = r.dryRunOf(ctx, s)
		if refused := found.reason != "" || awsapi.IsRefusal(err); !refused {
			break
		}
	}
	return found, err
}

// sample is one type in all its zones, for one pool.
type sample struct {
	pool    string
	choices []model.Choice
}

// samples begins with what the class's pools would buy, and goes on with common types.
func (r *resolution) samples(ctx context.Context) (samples []sample, err error) {
	types, err := r.typesOf(ctx, r.class)
	if err != nil || len(types) == 0 {
		return nil, err
	}
	var pools karpv1.NodePoolList
	if err := r.Client.List(ctx, &pools); err != nil {
		return nil, fmt.Errorf("listing NodePools: %w", err)
	}
	var names []string
	add := func(pool string, requirements model.Requirements) {
		choices, _ := shortlist(model.Order{Requirements: requirements}, types) // A pool that can buy nothing gives no sample.
		if len(choices) == 0 {
			return
		}
		// One of middling price goes first, since the smallest types are the likeliest to be unfit.
		for _, t := range []*model.InstanceType{choices[len(choices)/2].Type, choices[0].Type} {
			if !slices.Contains(names, t.Name) {
				names = append(names, t.Name)
				ofType := slices.DeleteFunc(slices.Clone(choices), func(c model.Choice) bool { return c.Type != t })
				samples = append(samples, sample{pool, ofType})
			}
		}
	}
	onDemand := model.In(karpv1.LabelCapacityType, karpv1.CapacityTypeOnDemand)
	for _, pool := range pools.Items {
		if spec := pool.Spec.Template.Spec; spec.NodeClassRef.Kind == awsv1.KindEC2NodeClass && spec.NodeClassRef.Name == r.class.Name {
			onTypes := slices.DeleteFunc(model.RequirementsOf(spec.Requirements), func(requirement model.Requirement) bool {
				_, ofType := types[0].Labels[requirement.Key]
				return !ofType
			})
			add(pool.Name, append(onTypes, onDemand))
		}
	}
	add("dry-run", model.Requirements{onDemand, model.In(awsv1.LabelCategory, "c", "m", "r"), model.In(awsv1.LabelHypervisor, "nitro")})
	add("dry-run", model.Requirements{onDemand})
	return samples, nil
}

// dryRunOf makes one real launch template.
func (r *resolution) dryRunOf(ctx context.Context, s sample) (verdict, error) {
	claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{karpv1.LabelNodePool: s.pool}}}
	a, err := r.prepare(ctx, blueprint{class: r.class, claim: claim}, s.choices)
	if err != nil {
		return judge("CreateLaunchTemplate", err)
	}
	fleet := a.request(claim)
	fleet.DryRun, fleet.ClientToken = new(true), nil
	if _, err := r.AWS.EC2.CreateFleet(ctx, fleet); awsapi.DryRunError(err) != nil {
		r.templates.forget(a.templateNames())
		return judge("CreateFleet", err)
	}
	// CreateFleet launches with the caller's right to RunInstances, which its own dry run does not check.
	for _, override := range fleet.LaunchTemplateConfigs[0].Overrides {
		_, err = r.AWS.EC2.RunInstances(ctx, &ec2.RunInstancesInput{
			DryRun: new(true), MinCount: aws.Int32(1), MaxCount: aws.Int32(1), InstanceType: override.InstanceType,
			LaunchTemplate:    &ec2types.LaunchTemplateSpecification{LaunchTemplateName: &a.Templates[0].Name, Version: new("$Latest")},
			NetworkInterfaces: []ec2types.InstanceNetworkInterfaceSpecification{{DeviceIndex: aws.Int32(0), SubnetId: override.SubnetId, Groups: groupIDs(r.class)}},
			TagSpecifications: []ec2types.TagSpecification{
				{ResourceType: ec2types.ResourceTypeInstance, Tags: awsapi.Tags(a.Tags)}, {ResourceType: ec2types.ResourceTypeVolume, Tags: awsapi.Tags(a.Tags)},
				{ResourceType: ec2types.ResourceTypeNetworkInterface, Tags: awsapi.Tags(a.Tags)},
			},
		})
		if awsapi.DryRunError(err) == nil {
			return verdict{}, nil
		}
	}
	return judge("RunInstances", err)
}

// judge turns a denial into a verdict. Any other error may pass, as when EC2 has yet to hear of a new profile.
func judge(action string, err error) (verdict, error) {
	switch {
	case errors.Is(err, bootstrap.ErrTooLarge):
		return verdict{"UserDataSizeLimitExceeded", err.Error()}, nil
	case awsapi.IsDenied(err):
		return verdict{action + "AuthCheckFailed", "the controller's IAM policy does not allow ec2:" + action + " for this class: " + brief(err)}, nil
	default:
		return verdict{}, fmt.Errorf("a dry run of %s: %w", action, err)
	}
}
