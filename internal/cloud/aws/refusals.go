package aws

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

const (
	codeNoSpotRole   = "AuthFailure.ServiceLinkedRoleCreationNotPermitted"
	reasonNoTemplate = "LaunchTemplateNotFound"
)

// refusedFleet is an answer that had no instance.
type refusedFleet struct {
	// causes has each code once, with its first message.
	causes []string
	// short means that each cause was a lack of capacity.
	short bool
}

func (r *refusedFleet) Error() string {
	if len(r.causes) == 0 {
		return "EC2 launched nothing and gave no reason"
	}
	return "EC2 launched nothing: " + strings.Join(r.causes, "; ")
}

func (r *refusedFleet) Is(target error) bool {
	return r.short && (target == cloud.ErrNoCapacity || target == cloud.ErrShownInCatalog)
}

// learnFrom notes the shortages among a fleet's errors.
func (p *Provider) learnFrom(claim *karpv1.NodeClaim, a *attempt, failures []ec2types.CreateFleetError) *refusedFleet {
	refused, codes := &refusedFleet{short: len(failures) > 0}, map[string]bool{}
	for _, failure := range failures {
		code, message := aws.ToString(failure.ErrorCode), aws.ToString(failure.ErrorMessage)
		if !codes[code] {
			codes[code] = true
			refused.causes = append(refused.causes, code+": "+message)
		}
		ids := a.offeringsBehind(failure)
		refused.short = refused.short && len(ids) > 0
		for _, id := range ids {
			if what := p.shortageOf(a, code, message, id); what != nil {
				p.shortages.add(what, p.Clock.Now())
			} else {
				refused.short = false
			}
		}
		if reasonOf(code) == reasonNoTemplate {
			p.templates.forget(a.templateNames())
		}
	}
	if codes[codeNoSpotRole] {
		p.Recorder.Publish(claim, event.Event{Warning: true, Reason: "SpotServiceLinkedRoleCreationFailure",
			Message: "Spot instances need a role that the account lacks; run `aws iam create-service-linked-role --aws-service-name spot.amazonaws.com`"})
	}
	return refused
}

// offeringsBehind returns what an error is about. One that names no type or no zone is about all that were asked for.
func (a *attempt) offeringsBehind(failure ec2types.CreateFleetError) (ids []cloud.OfferingID) {
	var failedType, failedZone string
	if sent := failure.LaunchTemplateAndOverrides; sent != nil && sent.Overrides != nil {
		failedType, failedZone = string(sent.Overrides.InstanceType), a.zoneOf(sent.Overrides)
	}
	for _, template := range a.Templates {
		for name, zones := range template.Prices {
			for zone := range zones {
				if cmp.Or(failedType, name) == name && cmp.Or(failedZone, zone) == zone {
					ids = append(ids, cloud.OfferingID{InstanceType: name, Zone: zone, CapacityType: a.Labels[karpv1.LabelCapacityType]})
				}
			}
		}
	}
	return ids
}

// shortageOf returns what an error shows to be short, or nil if it is of another kind.
func (p *Provider) shortageOf(a *attempt, code, message string, id cloud.OfferingID) any {
	t, known := p.inventory.Stock().Type(id.InstanceType)
	group := a.Labels[awsv1.LabelPlacementGroupID]
	switch {
	case code == codeNoSpotRole:
		return noSpot{}
	case code == "InsufficientFreeAddressesInSubnet":
		return fullSubnet(a.Subnets[id.Zone])
	case group != "" && strings.Contains(strings.ToLower(message), "spread placement group"):
		return fullGroup{group, id.Zone}
	case known && id.CapacityType != karpv1.CapacityTypeReserved && (code == "VcpuLimitExceeded" || code == "MaxSpotInstanceCountExceeded"):
		return spentQuota{quotaOf(t.InstanceType), id.CapacityType, t.Capacity[corev1.ResourceCPU]}
	case slices.Contains([]string{
		"InsufficientInstanceCapacity", "UnfulfillableCapacity", "Unsupported", "MaxSpotInstanceCountExceeded",
		"VcpuLimitExceeded", "MaxFleetCountExceeded", "ReservationCapacityExceeded",
	}, code):
		return soldOutOf(id, a.Labels)
	default:
		return nil
	}
}

// withReason gives an error that will be retried its reason, which is the one that Karpenter would show.
func withReason(err error) error {
	_, has := errors.AsType[*cloud.LaunchError](err)
	if err == nil || has || errors.Is(err, cloud.ErrNoCapacity) || errors.Is(err, cloud.ErrClassNotReady) {
		return err
	}
	return &cloud.LaunchError{Reason: reasonOf(err.Error()), Err: err}
}

// reasonOf names an error by its text. Each row has a reason and then the signs of it, and the first match wins.
func reasonOf(text string) string {
	for _, r := range [][]string{
		{"SpotSLRCreationFailed", codeNoSpotRole},
		{"AMIAuthorizationFailure", "Not authorized for images"},
		{"Unauthorized", "UnauthorizedOperation", "AccessDenied", "AuthFailure"},
		{"SecurityGroupSubnetVPCMismatch", "belong to different networks"},
		{"InstanceProfileNameInvalid", "iamInstanceProfile.name is invalid", "Invalid IAM Instance Profile"},
		{reasonNoTemplate, "InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFound"},
		{"UserDataSizeLimitExceeded", "User data is limited", "the user data is too large"},
		{"InvalidAMIID", "InvalidAMIID.Malformed"},
		{"AMINotFound", "InvalidAMIID.NotFound", "InvalidAMIID.Unavailable"},
		{"RequestLimitExceeded", "RequestLimitExceeded"},
		{"InternalError", "InternalError"},
		{"FreeTierIneligible", "not eligible for Free Tier"},
		{"FleetQuotaExceeded", "MaxFleetCountExceeded"},
		{"AccountPendingVerification", "PendingVerification"},
		{"SpotQuotaExceeded", "MaxSpotInstanceCountExceeded"},
		{"VCPULimitExceeded", "VcpuLimitExceeded"},
		{"InsufficientFreeAddressesInSubnet", "InsufficientFreeAddressesInSubnet"},
	} {
		if slices.ContainsFunc(r[1:], func(sign string) bool { return strings.Contains(text, sign) }) {
			return r[0]
		}
	}
	return lifecycle.ReasonLaunchFailed
}
