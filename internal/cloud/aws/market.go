package aws

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/model"
)

// reservedDivisor makes reserved capacity, which is paid for already, nearly free, and still ranks its types by size.
const reservedDivisor = 10_000_000

// market is the ways in which one class's instances are sold.
type market struct {
	class *awsv1.EC2NodeClass
	stock *inventory.Stock
	facts facts
	// shelves are unpriced offerings, the ordinary ones first.
	shelves []model.Offering
}

func newMarket(class *awsv1.EC2NodeClass, stock *inventory.Stock, known facts, region string) *market {
	m := &market{class: class, stock: stock, facts: known}
	zoneIDs := map[string]string{}
	for _, subnet := range class.Status.Subnets {
		zoneIDs[subnet.Zone] = subnet.ZoneID
	}
	for _, special := range specials(known.group.Partitions) {
		for _, zone := range slices.Sorted(maps.Keys(zoneIDs)) {
			for _, capacityType := range []string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot} {
				labels := map[string]string{
					corev1.LabelTopologyRegion:  region,
					corev1.LabelTopologyZone:    zone,
					awsv1.LabelZoneID:           zoneIDs[zone],
					karpv1.LabelCapacityType:    capacityType,
					awsv1.LabelTenancy:          string(ec2types.TenancyDefault),
					awsv1.LabelPlacementGroupID: known.group.ID,
				}
				if special != nil {
					for _, r := range *special {
						labels[r.Key] = r.Values[0]
					}
				}
				maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
				m.shelves = append(m.shelves, model.Offering{Zone: zone, CapacityType: capacityType, Labels: labels, Special: special})
			}
		}
	}
	return m
}

// specials lists the terms that are bought only on request: dedicated tenancy, a particular partition, or both.
// It begins with nil, for default tenancy in whichever partition EC2 picks.
func specials(partitions int32) []*model.Requirements {
	dedicated := model.In(awsv1.LabelTenancy, string(ec2types.TenancyDedicated))
	all := []*model.Requirements{nil, {dedicated}}
	for n := range int(partitions) {
		partition := model.In(awsv1.LabelPartition, strconv.Itoa(n+1))
		all = append(all, &model.Requirements{partition}, &model.Requirements{partition, dedicated})
	}
	return all
}

// offerings keeps those of a type that cannot be used, so that its running nodes still have a price.
func (m *market) offerings(t inventory.Type, usable bool) []model.Offering {
	var offerings []model.Offering
	for _, o := range m.shelves {
		if !slices.Contains(t.Zones, o.Zone) {
			continue
		}
		terms := inventory.Terms{Windows: m.class.Family().IsWindows(), Dedicated: o.Labels[awsv1.LabelTenancy] == string(ec2types.TenancyDedicated)}
		if o.CapacityType == karpv1.CapacityTypeSpot {
			o.Price = m.stock.Spot(t, o.Zone, terms)
		} else {
			o.Price = m.stock.OnDemand(t, terms)
		}
		o.Unavailable = !usable || o.Price == 0
		if slices.Contains(t.Info.SupportedUsageClasses, ec2types.UsageClassType(o.CapacityType)) {
			offerings = append(offerings, o)
		}
		if o.CapacityType == karpv1.CapacityTypeOnDemand && !terms.Dedicated {
			offerings = append(offerings, m.reserved(t.Name, o, usable)...)
		}
	}
	return offerings
}

// reserved returns the reservations that stand in for an on-demand offering, in the order in which they are to be used.
func (m *market) reserved(name string, onDemand model.Offering, usable bool) (offerings []model.Offering) {
	for _, r := range m.class.Status.CapacityReservations {
		if r.InstanceType != name || r.AvailabilityZone != onDemand.Zone {
			continue
		}
		o := onDemand
		o.CapacityType, o.Labels = karpv1.CapacityTypeReserved, maps.Clone(o.Labels)
		maps.Copy(o.Labels, map[string]string{
			karpv1.LabelCapacityType: o.CapacityType, awsv1.LabelReservationID: r.ID,
			awsv1.LabelReservationType: r.ReservationType, awsv1.LabelReservationInterruptible: strconv.FormatBool(r.Interruptible),
		})
		o.Price, o.Reservation = onDemand.Price/reservedDivisor, &model.Reservation{ID: r.ID, Capacity: m.facts.places[r.ID]}
		o.Unavailable = !usable || o.Reservation.Capacity == 0 || r.State == awsv1.ReservationStateExpiring
		offerings = append(offerings, o)
	}
	slices.SortStableFunc(offerings, func(a, b model.Offering) int { return compareReservations(&a, &b) })
	return offerings
}

// compareReservations puts the more dependable kind first, and then the larger.
func compareReservations(a, b *model.Offering) int {
	kinds := []ec2types.DefaultTargetCapacityType{
		ec2types.DefaultTargetCapacityTypeOnDemand, ec2types.DefaultTargetCapacityTypeCapacityBlock, ec2types.DefaultTargetCapacityTypeReservedCapacity,
	}
	return cmp.Or(
		cmp.Compare(slices.Index(kinds, fleetMarket(a.Labels)), slices.Index(kinds, fleetMarket(b.Labels))),
		cmp.Compare(b.Reservation.Capacity, a.Reservation.Capacity),
	)
}
