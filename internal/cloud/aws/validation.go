package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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

// validate is the last step: it checks the spec, what the other steps found, and what EC2 says to a dry run.
func (r *resolution) validate(ctx context.Context) (verdict, error) {
	if found := checkSpec(r.class); found.reason != "" {
		return found, nil
	}
	for _, input := range r.selectorConditions() {
		switch c := r.conditions.Get(input); c.Status {
		case metav1.ConditionFalse:
			return verdict{"DependenciesNotReady", input + " is False: " + c.Message}, nil
		case metav1.ConditionUnknown:
			return verdict{}, errors.New("waiting for " + input)
		}
	}
	if r.class.Family() == awsv1.AMIFamilyAL2023 && r.cluster.Load().ServiceCIDR == "" {
		err := r.RefreshCluster(ctx)
		cluster := r.cluster.Load()
		if err := cmp.Or(err, cluster.unanswered); err != nil {
			return verdict{}, err
		}
		if cluster.ServiceCIDR == "" {
			return verdict{"ClusterCIDRResolutionFailed", "AL2023 needs the cluster's service CIDR, which comes from eks:DescribeCluster"}, nil
		}
	}
	if r.options.DisableDryRun {
		return verdict{}, nil
	}
	return r.dryRun(ctx)
}

// selectorConditions are those that a class's Ready sums up, but for validation's own.
func (p *Provider) selectorConditions() []string {
	inputs := lifecycle.ClassInputs(p.options.ReservedCapacity)
	return slices.DeleteFunc(inputs, func(input string) bool { return input == awsv1.ConditionValidationSucceeded })
}

// checkSpec also has the rules that Karpenter's CRD lacks, since that may be the one installed.
func checkSpec(class *awsv1.EC2NodeClass) verdict {
	if len(class.Spec.Tags) > userTags {
		return verdict{"TagValidationFailed", fmt.Sprintf("spec.tags has %d entries; EC2 leaves room for %d", len(class.Spec.Tags), userTags)}
	}
	own := []string{"", awsapi.TagClusterName, karpv1.LabelNodePool, tagClaimName, awsv1.LabelNodeClass, tagClaimUID}
	for _, key := range slices.Sorted(maps.Keys(class.Spec.Tags)) {
		if slices.Contains(own, key) || strings.HasPrefix(key, "kubernetes.io/cluster") || strings.HasPrefix(key, "aws:") {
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
