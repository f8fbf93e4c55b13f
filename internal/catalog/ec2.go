package catalog

import (
	_ "embed"
	"fmt"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// SpotDiscountPercent is how far below on-demand an EC2 type's spot price is
// taken to be. It is simulated: real spot prices vary by type, zone and hour.
const SpotDiscountPercent = 60

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

//go:embed ec2.tsv
var ec2Table string

// Builtin reads the embedded table, whose first lines describe it. Each type's first offering is on-demand.
func Builtin() ([]*model.InstanceType, error) {
	sold := newMarket("us-east-1", []string{"us-east-1a", "us-east-1b", "us-east-1c"})
	var header []string
	var types []*model.InstanceType
	for line := range strings.Lines(ec2Table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		if header == nil {
			header = cells
			continue
		}
		t, err := parseRow(header, cells, sold)
		if err != nil {
			return nil, fmt.Errorf("built-in catalog: %s: %w", cells[0], err)
		}
		types = append(types, t)
	}
	return types, nil
}

func parseRow(header, cells []string, sold market) (*model.InstanceType, error) {
	if len(cells) != len(header) {
		return nil, fmt.Errorf("%d cells under %d columns", len(cells), len(header))
	}
	dollars, err := strconv.ParseFloat(cells[1], 64)
	if err != nil {
		return nil, err
	}
	t := &model.InstanceType{
		Name:        cells[0],
		Labels:      make(map[string]string, len(header)/2),
		Capacity:    model.Resources{},
		Allocatable: model.Resources{},
		Offerings:   sold.offerings(model.PriceOf(dollars), SpotDiscountPercent),
	}
	t.Labels[corev1.LabelInstanceTypeStable] = t.Name
	for i := 2; i < len(cells); i++ {
		if cells[i] == "" {
			continue
		}
		group, key, _ := strings.Cut(header[i], ":")
		if group == "label" {
			t.Labels[key] = cells[i]
			continue
		}
		amount, err := strconv.ParseInt(cells[i], 10, 64)
		if err != nil {
			return nil, err
		}
		name := corev1.ResourceName(key)
		if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			amount *= mebibyte
		}
		if group == "capacity" {
			t.Capacity[name] = amount
		}
		// The allocatable columns come last, and so replace the capacity.
		t.Allocatable[name] = amount
	}
	return t, nil
}

// market is the ways in which every type of a catalog is sold, unpriced.
type market []model.Offering

func newMarket(region string, zones []string) market {
	var sold market
	for i, zone := range zones {
		place := map[string]string{corev1.LabelTopologyZone: zone, awsv1.LabelTenancy: "default"}
		if region != "" {
			place[corev1.LabelTopologyRegion] = region
			place[awsv1.LabelZoneID] = zoneID(region, i)
		}
		for _, capacityType := range []string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot} {
			labels := maps.Clone(place)
			labels[karpv1.LabelCapacityType] = capacityType
			sold = append(sold, model.Offering{Zone: zone, CapacityType: capacityType, Labels: labels})
		}
	}
	return sold
}

// offerings prices the market for one type.
func (m market) offerings(onDemand, spotDiscountPercent model.Price) []model.Offering {
	offerings := make([]model.Offering, len(m))
	for i, offering := range m {
		offering.Price = onDemand
		if offering.CapacityType == karpv1.CapacityTypeSpot {
			offering.Price = onDemand * (100 - spotDiscountPercent) / 100
		}
		offerings[i] = offering
	}
	return offerings
}

// zoneID numbers zones in the order given, as in use1-az1. Each real account has an order of its own.
func zoneID(region string, index int) string {
	short := strings.NewReplacer("north", "n", "south", "s", "east", "e", "west", "w", "central", "c", "-", "")
	return short.Replace(region) + "-az" + strconv.Itoa(index+1)
}
