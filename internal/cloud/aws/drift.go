package aws

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws/resolve"
	"tenon.sh/tenon/internal/lifecycle"
)

const reasonClassDrift = "NodeClassDrift"

// Drift implements cloud.Drifter.
func (p *Provider) Drift(ctx context.Context, claim *karpv1.NodeClaim) (string, error) {
	reason, err := p.driftBy(ctx, claim, p.Client, p.instances.recent)
	if err != nil || reason == "" || driftedFor(claim, reason) {
		return reason, err
	}
	// The cache and the listing may be older than the launch, so only fresh reads can mark a node.
	return p.driftBy(ctx, claim, p.Reader, p.instances.get)
}

func driftedFor(claim *karpv1.NodeClaim, reason string) bool {
	drifted := lifecycle.ClaimConditions(claim).Get(karpv1.ConditionDrifted)
	return drifted != nil && drifted.Reason == reason
}

func (p *Provider) driftBy(ctx context.Context, claim *karpv1.NodeClaim, reader client.Reader, describe func(context.Context, string) (*ec2types.Instance, error)) (string, error) {
	class, err := readClass(ctx, reader, claim.Spec.NodeClassRef.Name)
	if err != nil {
		return "", err
	}
	// Another version's hash cannot be compared, so what its writer found stands.
	edited := driftedFor(claim, reasonClassDrift)
	if claim.Annotations[awsv1.AnnotationClassHashVersion] == hashVersion {
		edited = claim.Annotations[awsv1.AnnotationClassHash] != p.hashOf(class)
	}
	if edited {
		return reasonClassDrift, nil
	}
	// A selector that finds nothing is a mistake to mend, and no replacement could be launched.
	for _, input := range p.selectorConditions() {
		c := meta.FindStatusCondition(class.Status.Conditions, input)
		if c == nil || c.Status != metav1.ConditionTrue || c.ObservedGeneration != class.Generation {
			return "", fmt.Errorf("%w: EC2NodeClass %s does not have %s", cloud.ErrClassNotReady, class.Name, input)
		}
	}
	if imageDrifted(claim, class.Status.AMIs) {
		return "AMIDrift", nil
	}
	instance, err := describe(ctx, claim.Status.ProviderID)
	if err != nil {
		return "", err
	}
	// An instance that is ending has lost its interfaces.
	if instance != nil && hasState(instance, ec2types.InstanceStateNameRunning) {
		if reason := instanceDrift(instance, claim, class.Status); reason != "" {
			return reason, nil
		}
	}
	known, err := p.factsOf(ctx, class)
	if err != nil || claim.Labels[awsv1.LabelPlacementGroupID] == known.group.ID {
		return "", err
	}
	return "PlacementGroupDrift", nil
}

func imageDrifted(claim *karpv1.NodeClaim, images []awsv1.AMI) bool {
	id := claim.Status.ImageID
	// Karpenter gives other makers' GPUs the NVIDIA image, which is as good while it is current.
	if maker := claim.Labels[awsv1.LabelGPUManufacturer]; maker != "" && maker != "nvidia" {
		return !slices.ContainsFunc(images, func(image awsv1.AMI) bool { return image.ID == id })
	}
	return id != "" && id != resolve.ImageFor(images, claim.Labels)
}

func instanceDrift(instance *ec2types.Instance, claim *karpv1.NodeClaim, status awsv1.EC2NodeClassStatus) string {
	attached, selected := sets.New[string](), sets.New[string]()
	for _, group := range instance.SecurityGroups {
		attached.Insert(aws.ToString(group.GroupId))
	}
	for _, group := range status.SecurityGroups {
		selected.Insert(group.ID)
	}
	reservation := aws.ToString(instance.CapacityReservationId)
	switch {
	case !attached.Equal(selected):
		return "SecurityGroupDrift"
	case !slices.ContainsFunc(status.Subnets, func(s awsv1.Subnet) bool { return s.ID == aws.ToString(instance.SubnetId) }):
		return "SubnetDrift"
	case claim.Labels[karpv1.LabelCapacityType] == karpv1.CapacityTypeReserved && reservation != "" &&
		!slices.ContainsFunc(status.CapacityReservations, func(r awsv1.CapacityReservation) bool { return r.ID == reservation }):
		return "CapacityReservationDrift"
	default:
		return ""
	}
}
