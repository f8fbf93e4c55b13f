package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

type ec2File struct {
	Region        string            `json:"region"`
	Zones         []string          `json:"zones"`
	InstanceTypes []json.RawMessage `json:"instanceTypes"`
}

type ec2Entry struct {
	Name          string            `json:"name"`
	Labels        map[string]string `json:"labels"`
	Capacity      quantities        `json:"capacity"`
	Allocatable   quantities        `json:"allocatable"`
	OnDemandPrice *float64          `json:"onDemandPrice"`
}

func parseEC2File(text []byte) ([]*model.InstanceType, error) {
	var file ec2File
	if err := decode(text, &file); err != nil {
		return nil, err
	}
	if err := file.checkPlaces(); err != nil {
		return nil, err
	}
	sold, labels := newMarket(file.Region, file.Zones), &labelChecker{}
	return parseEntries("instanceTypes", file.InstanceTypes, func(entry *ec2Entry) (*model.InstanceType, error) {
		return entry.convert(sold, labels)
	})
}

func (f *ec2File) checkPlaces() error {
	if f.Region != "" {
		if err := checkValue("region", f.Region); err != nil {
			return err
		}
	}
	if len(f.Zones) == 0 || len(f.Zones) > MaxOfferings/2 {
		return fmt.Errorf("zones: has %d zones; want 1 to %d", len(f.Zones), MaxOfferings/2)
	}
	for i, zone := range f.Zones {
		if err := checkValue(fmt.Sprintf("zones[%d]", i), zone); err != nil {
			return err
		}
		if slices.Index(f.Zones, zone) < i {
			return fmt.Errorf("zones[%d]: %s is listed twice", i, zone)
		}
	}
	return nil
}

func (e *ec2Entry) convert(sold market, labels *labelChecker) (*model.InstanceType, error) {
	if err := checkValue("name", e.Name); err != nil {
		return nil, err
	}
	t := &model.InstanceType{Name: e.Name, Labels: map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}}
	for _, key := range slices.Sorted(maps.Keys(e.Labels)) {
		if err := labels.check("labels", key, e.Labels[key]); err != nil {
			return nil, err
		}
		t.Labels[key] = e.Labels[key]
	}
	if named, ok := t.Labels[corev1.LabelInstanceTypeStable]; ok && named != e.Name {
		return nil, fmt.Errorf("labels: %s is %q; it must equal the name", corev1.LabelInstanceTypeStable, named)
	}
	t.Labels[corev1.LabelInstanceTypeStable] = e.Name

	price, err := parsePrice("onDemandPrice", e.OnDemandPrice)
	if err != nil {
		return nil, err
	}
	t.Offerings = sold.offerings(price, SpotDiscountPercent)

	required := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods}
	if t.Capacity, err = e.Capacity.parse("capacity", required...); err != nil {
		return nil, err
	}
	if t.Allocatable, err = e.Allocatable.parse("allocatable", required...); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(t.Allocatable)) {
		if t.Allocatable[name] > t.Capacity[name] {
			return nil, fmt.Errorf("allocatable.%s: %s is more than the capacity of %s", name,
				model.Quantity(name, t.Allocatable[name]), model.Quantity(name, t.Capacity[name]))
		}
	}
	return t, nil
}
