package aws

import (
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/supply"
	"tenon.sh/tenon/internal/model"
)

// soldOut is an offering that had no capacity, on the terms on which it was asked for.
type soldOut struct {
	cloud.OfferingID
	group, partition, reservation string
	dedicated                     bool
}

func soldOutOf(id cloud.OfferingID, labels map[string]string) soldOut {
	return soldOut{
		id, labels[awsv1.LabelPlacementGroupID], labels[awsv1.LabelPartition], labels[awsv1.LabelReservationID],
		labels[awsv1.LabelTenancy] == string(ec2types.TenancyDedicated),
	}
}

// The other things that can run short.
type (
	fullSubnet string
	// fullGroup is a spread placement group with its seven instances in a zone.
	fullGroup struct{ group, zone string }
	noSpot    struct{}
	// spentQuota had no room for an instance of this many millicores, and so has none for a larger one.
	spentQuota struct {
		quota, capacityType string
		millicores          int64
	}
)

// shortages are what launches should keep away from for now. A restart forgets them, which costs one more refusal.
type shortages struct {
	mu sync.Mutex
	// until is keyed by a soldOut, fullSubnet, fullGroup, noSpot or spentQuota.
	until map[any]time.Time
	// shifted has the IDs of the zones that traffic is shifted away from.
	shifted []string
}

func (s *shortages) add(what any, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.until == nil {
		s.until = map[any]time.Time{}
	}
	s.until[what] = now.Add(supply.BlockDuration)
}

func (s *shortages) has(what any, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return now.Before(s.until[what])
}

// shift returns the zones that were shifted before.
func (s *shortages) shift(zoneIDs []string) (before []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, s.shifted = s.shifted, zoneIDs
	return before
}

func (s *shortages) isShifted(zoneID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.shifted, zoneID)
}

// mark returns a class's types with what is short Unavailable.
func (s *shortages) mark(types []*model.InstanceType, class *awsv1.EC2NodeClass, now time.Time) []*model.InstanceType {
	s.mu.Lock()
	maps.DeleteFunc(s.until, func(_ any, until time.Time) bool { return !now.Before(until) })
	short, shifted := maps.Clone(s.until), s.shifted
	s.mu.Unlock()
	if len(short)+len(shifted) == 0 {
		return types
	}
	has := func(what any) bool { return !short[what].IsZero() }
	open := map[string]bool{}
	for _, subnet := range class.Status.Subnets {
		open[subnet.Zone] = open[subnet.Zone] || !has(fullSubnet(subnet.ID)) && !slices.Contains(shifted, subnet.ZoneID)
	}
	var quotas []spentQuota
	for what := range short {
		if quota, ok := what.(spentQuota); ok {
			quotas = append(quotas, quota)
		}
	}
	return model.WithUnavailable(types, func(c model.Choice) bool {
		o := c.Offering
		return !open[o.Zone] ||
			has(soldOutOf(cloud.IDOf(c), o.Labels)) ||
			has(fullGroup{o.Labels[awsv1.LabelPlacementGroupID], o.Zone}) ||
			o.CapacityType == karpv1.CapacityTypeSpot && has(noSpot{}) ||
			slices.ContainsFunc(quotas, func(q spentQuota) bool { return q.rulesOut(c) })
	})
}

func (q spentQuota) rulesOut(c model.Choice) bool {
	return q.capacityType == c.Offering.CapacityType && c.Type.Capacity[corev1.ResourceCPU] >= q.millicores && q.quota == quotaOf(c.Type)
}

var ownQuota = regexp.MustCompile(`^(dl|f|g|vt|hpc|inf|p|trn|u|x)`)

// quotaOf names the vCPU quota that a type counts against. The families A, C, D, H, I, M, R, T and Z share one.
func quotaOf(t *model.InstanceType) string {
	quota := ownQuota.FindString(t.Name)
	if quota == "vt" { // G and VT share one too.
		return "g"
	}
	return quota
}

// Interrupted keeps launches away from the capacity that a claim's instance is being taken out of.
func (p *Provider) Interrupted(claim *karpv1.NodeClaim) {
	labels := maps.Clone(claim.Labels)
	id := cloud.OfferingID{
		InstanceType: labels[corev1.LabelInstanceTypeStable],
		Zone:         labels[corev1.LabelTopologyZone],
		CapacityType: labels[karpv1.LabelCapacityType],
	}
	p.shortages.add(soldOutOf(id, labels), p.Clock.Now())
	// EC2 may have picked the partition, and the offering that was asked for then names none.
	delete(labels, awsv1.LabelPartition)
	p.shortages.add(soldOutOf(id, labels), p.Clock.Now())
}
