package aws

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// userTags is what EC2's limit of 50 leaves once an instance has all of Tenon's.
const userTags = 43

var requestID = regexp.MustCompile(`RequestID: [^,]*, |Encoded authorization failure message: \S+`)

func (r *resolution) validate(ctx context.Context) (verdict, error) {
	if found := checkSpec(r.class); found.reason != "" {
		return found, nil
	}
	for _, input := range lifecycle.ClassInputs(r.options.ReservedCapacity) {
		if c := r.conditions.Get(input); input != awsv1.ConditionValidationSucceeded && c.Status == metav1.ConditionFalse {
			return verdict{"DependenciesNotReady", input + " is False: " + c.Message}, nil
		} else if input != awsv1.ConditionValidationSucceeded && c.Status == metav1.ConditionUnknown {
			return verdict{}, errors.New("waiting for " + input)
		}
	}
	if r.class.Family() == awsv1.AMIFamilyAL2023 && r.cluster.Load().ServiceCIDR == "" {
		if err := r.RefreshCluster(ctx); err != nil || r.cluster.Load().ServiceCIDR == "" {
			return verdict{"ClusterCIDRResolutionFailed", "AL2023 needs the cluster's service CIDR, which comes from eks:DescribeCluster"}, err
		}
	}
	if r.options.DisableDryRun {
		return verdict{}, nil
	}
	return r.dryRun(ctx)
}

// checkSpec also has the rules that Karpenter's CRD lacks, since that may be the one installed.
func checkSpec(class *awsv1.EC2NodeClass) verdict {
	if len(class.Spec.Tags) > userTags {
		return verdict{"TagValidationFailed", fmt.Sprintf("spec.tags has %d entries; EC2 leaves room for %d", len(class.Spec.Tags), userTags)}
	}
	for _, tag := range awsapi.Tags(class.Spec.Tags) {
		own := []string{"", awsapi.TagClusterName, karpv1.LabelNodePool, tagClaimName, awsv1.LabelNodeClass, tagClaimUID}
		if key := *tag.Key; slices.Contains(own, key) || strings.HasPrefix(key, "kubernetes.io/cluster") || strings.HasPrefix(key, "aws:") {
			return verdict{"TagValidationFailed", fmt.Sprintf("spec.tags: the key %q is Tenon's or AWS's own; remove it", key)}
		}
	}
	for i, mapping := range class.Spec.BlockDeviceMappings {
		if mapping.EBS == nil || mapping.DeviceName == "" {
			return verdict{"InvalidBlockDeviceMapping", fmt.Sprintf("spec.blockDeviceMappings[%d] needs both deviceName and ebs", i)}
		}
	}
	reason, message := catalog.Objection(class)
	return verdict{reason, message}
}

// dryRun makes one real launch template, and asks EC2 whether it would launch from it.
func (r *resolution) dryRun(ctx context.Context) (verdict, error) {
	types, err := r.typesOf(ctx, r.class)
	if err != nil {
		return verdict{}, err
	}
	choices, err := shortlist(model.Order{Requirements: model.Requirements{model.In(karpv1.LabelCapacityType, karpv1.CapacityTypeOnDemand)}}, types)
	if err != nil {
		return verdict{"NoInstanceTypes", "no instance type in the subnets' zones suits the class's images and options"}, nil //nolint:nilerr // That is the verdict.
	}
	name := choices[0].Type.Name
	choices = slices.DeleteFunc(choices, func(c model.Choice) bool { return c.Type.Name != name })
	claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{karpv1.LabelNodePool: "dry-run"}}}
	a, err := r.prepare(ctx, blueprint{class: r.class, claim: claim}, choices)
	if err != nil {
		return judge("CreateLaunchTemplate", err)
	}
	if len(a.Templates) == 0 {
		return verdict{}, errors.New("every subnet is full")
	}
	fleet := a.request(claim)
	fleet.DryRun, fleet.ClientToken = new(true), nil
	if _, err = r.AWS.EC2.CreateFleet(ctx, fleet); awsapi.DryRunError(err) != nil {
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
