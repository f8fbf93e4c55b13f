package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

type kwokEntry struct {
	Name             string         `json:"name"`
	Architecture     string         `json:"architecture"`
	OperatingSystems []string       `json:"operatingSystems"`
	Resources        quantities     `json:"resources"`
	Offerings        []kwokOffering `json:"offerings"`
}

type kwokOffering struct {
	Requirements        []corev1.NodeSelectorRequirement `json:"Requirements"`
	Price               *float64                         `json:"Price"`
	ReservationCapacity int64                            `json:"ReservationCapacity"`
	// KWOK's documentation has these two in place of requirements.
	Zone         string `json:"zone"`
	CapacityType string `json:"capacityType"`
}

func parseKWOKFile(text []byte) ([]*model.InstanceType, error) {
	var entries []json.RawMessage
	if err := decode(text, &entries); err != nil {
		return nil, err
	}
	labels := &labelChecker{}
	return parseEntries("", entries, func(entry *kwokEntry) (*model.InstanceType, error) { return entry.convert(labels) })
}

func (e *kwokEntry) convert(labels *labelChecker) (*model.InstanceType, error) {
	if err := checkValue("name", e.Name); err != nil {
		return nil, err
	}
	if err := checkValue("architecture", e.Architecture); err != nil {
		return nil, err
	}
	capacity, err := e.Resources.parse("resources", corev1.ResourceCPU, corev1.ResourceMemory)
	if err != nil {
		return nil, err
	}
	if _, ok := capacity[corev1.ResourcePods]; !ok {
		capacity[corev1.ResourcePods] = kubeletDefaultPods
	}
	t := kwokType(e.Name, e.Architecture, capacity)

	// A node runs one system, so a type with several is offered once for each.
	start := []map[string]string{{}}
	switch len(e.OperatingSystems) {
	case 0:
		return nil, errors.New(`operatingSystems: missing; list at least one, such as "linux"`)
	case 1:
		t.Labels[corev1.LabelOSStable] = e.OperatingSystems[0]
		err = checkValue("operatingSystems", e.OperatingSystems[0])
	default:
		start, err = multiply(start, labels, "operatingSystems", model.In(corev1.LabelOSStable, e.OperatingSystems...))
	}
	if err != nil {
		return nil, err
	}

	for i := range e.Offerings {
		offerings, err := e.Offerings[i].expand(start, labels)
		if err != nil {
			return nil, fmt.Errorf("offerings[%d].%w", i, err)
		}
		t.Offerings = append(t.Offerings, offerings...)
		if len(t.Offerings) > MaxOfferings {
			return nil, fmt.Errorf("offerings: more than the limit of %d", MaxOfferings)
		}
	}
	if len(t.Offerings) == 0 {
		return nil, errors.New("offerings: missing; list at least one")
	}
	return t, nil
}

// expand returns one offering for each combination of the values that o allows.
func (o *kwokOffering) expand(sets []map[string]string, labels *labelChecker) ([]model.Offering, error) {
	price, err := parsePrice("Price", o.Price)
	if err != nil {
		return nil, err
	}
	for i, r := range o.Requirements {
		field := fmt.Sprintf("Requirements[%d]", i)
		if r.Operator == corev1.NodeSelectorOpDoesNotExist {
			continue
		}
		if r.Operator != corev1.NodeSelectorOpIn || len(r.Values) == 0 {
			return nil, fmt.Errorf("%s: has the operator %.20q and %d values; want \"In\" and at least one", field, r.Operator, len(r.Values))
		}
		if sets, err = multiply(sets, labels, field, model.In(model.CanonicalLabel(r.Key), r.Values...)); err != nil {
			return nil, err
		}
	}
	for _, needed := range []model.Requirement{model.In(corev1.LabelTopologyZone, o.Zone), model.In(karpv1.LabelCapacityType, o.CapacityType)} {
		if sets[0][needed.Key] != "" {
			continue
		}
		if needed.Values[0] == "" {
			return nil, fmt.Errorf("Requirements: add one for %s", needed.Key) //nolint:staticcheck // The file spells the field so.
		}
		if sets, err = multiply(sets, labels, "Requirements", needed); err != nil {
			return nil, err
		}
	}
	offerings := make([]model.Offering, len(sets))
	for i, set := range sets {
		offerings[i] = model.Offering{
			Zone:         set[corev1.LabelTopologyZone],
			CapacityType: set[karpv1.LabelCapacityType],
			Labels:       set,
			Price:        price,
		}
		if offerings[i].CapacityType == karpv1.CapacityTypeReserved {
			if set[model.LabelReservation] == "" || o.ReservationCapacity < 0 {
				return nil, fmt.Errorf("Requirements: a reserved offering needs one for %s, and a ReservationCapacity of 0 or more", model.LabelReservation) //nolint:staticcheck // As above.
			}
			offerings[i].Reservation = &model.Reservation{ID: set[model.LabelReservation], Capacity: o.ReservationCapacity}
		}
	}
	return offerings, nil
}

// multiply returns a copy of each label set for each of the requirement's values.
func multiply(sets []map[string]string, labels *labelChecker, field string, r model.Requirement) ([]map[string]string, error) {
	if len(sets)*len(r.Values) > MaxOfferings {
		return nil, fmt.Errorf("%s: makes more offerings than the limit of %d", field, MaxOfferings)
	}
	var product []map[string]string
	for _, value := range r.Values {
		if err := labels.check(field, r.Key, value); err != nil {
			return nil, err
		}
		for _, set := range sets {
			set = maps.Clone(set)
			set[r.Key] = value
			product = append(product, set)
		}
	}
	return product, nil
}
