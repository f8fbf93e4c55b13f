package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/lifecycle"
)

// userTags is what EC2's limit of 50 leaves once an instance has all of Tenon's.
const userTags = 43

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
		if err := cmp.Or(r.RefreshCluster(ctx), r.cluster.Load().unanswered); err != nil || r.cluster.Load().ServiceCIDR == "" {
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
