package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// fleetTypes is how many instance types one request offers EC2.
const fleetTypes = 60

// shortlist returns the offerings for one CreateFleet call, cheapest first. All are of one capacity type.
func shortlist(order model.Order, types []*model.InstanceType) ([]model.Choice, error) {
	all := order.AllChoices(types)
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: no instance type meets the claim's requirements, labels and requests", cloud.ErrNoCapacity)
	}
	// Nobody gets dedicated tenancy, say, just because the ordinary kind is sold out.
	terms := func(c model.Choice) int {
		if c.Offering.Special == nil {
			return 0
		}
		return len(*c.Offering.Special)
	}
	special := slices.MinFunc(all, func(a, b model.Choice) int { return terms(a) - terms(b) }).Offering.Special
	choices := slices.DeleteFunc(all, func(c model.Choice) bool { return c.Offering.Unavailable || c.Offering.Special != special })
	if len(choices) == 0 {
		return nil, fmt.Errorf("%w: all that the claim allows is sold out or over a quota, and %w", cloud.ErrNoCapacity, cloud.ErrShownInCatalog)
	}
	slices.SortStableFunc(choices, func(a, b model.Choice) int {
		return cmp.Or(cmp.Compare(a.Offering.Price, b.Offering.Price), strings.Compare(a.Type.Name, b.Type.Name))
	})
	if reserved := ofCapacityType(karpv1.CapacityTypeReserved, choices); len(reserved) > 0 {
		return []model.Choice{slices.MinFunc(reserved, func(a, b model.Choice) int {
			return cmp.Or(cmp.Compare(a.Offering.Price, b.Offering.Price), compareReservations(a.Offering, b.Offering))
		})}, nil
	}

	varied := slices.DeleteFunc(slices.Clone(order.Requirements), func(r model.Requirement) bool { return r.MinValues <= 1 })
	for _, r := range varied {
		if spanned := valuesOf(choices, r.Key).Len(); spanned < r.MinValues {
			return nil, fmt.Errorf("%w: %s has minValues %d, and only %d are available", cloud.ErrNoCapacity, r.Key, r.MinValues, spanned)
		}
	}
	if len(varied) == 0 {
		choices = withoutDearSpot(withoutExotic(choices))
	}
	if spot := ofCapacityType(karpv1.CapacityTypeSpot, choices); len(spot) > 0 {
		choices = spot
	}
	return cheapestTypes(choices, varied), nil
}

func ofCapacityType(capacityType string, choices []model.Choice) []model.Choice {
	return slices.DeleteFunc(slices.Clone(choices), func(c model.Choice) bool { return c.Offering.CapacityType != capacityType })
}

// withoutExotic keeps metal and accelerated types only where they are cheaper than all others, as the plan then chose them.
func withoutExotic(choices []model.Choice) []model.Choice {
	exotic := func(c model.Choice) bool {
		labels := c.Type.Labels
		return strings.HasPrefix(labels[awsv1.LabelSize], "metal") || labels[awsv1.LabelGPUCount] != "" || labels[awsv1.LabelAcceleratorCount] != ""
	}
	ordinary := slices.IndexFunc(choices, func(c model.Choice) bool { return !exotic(c) })
	if ordinary < 0 {
		return choices
	}
	price := choices[ordinary].Offering.Price
	return slices.DeleteFunc(choices, func(c model.Choice) bool { return exotic(c) && c.Offering.Price >= price })
}

func withoutDearSpot(choices []model.Choice) []model.Choice {
	onDemand := ofCapacityType(karpv1.CapacityTypeOnDemand, choices)
	return slices.DeleteFunc(choices, func(c model.Choice) bool {
		return len(onDemand) > 0 && c.Offering.CapacityType == karpv1.CapacityTypeSpot && c.Offering.Price > onDemand[0].Offering.Price
	})
}

// cheapestTypes keeps the first fleetTypes types, and any beyond them that minValues needs.
func cheapestTypes(choices []model.Choice, varied model.Requirements) []model.Choice {
	var kept []model.Choice
	names := sets.New[string]()
	for _, c := range choices {
		adds := func(r model.Requirement) bool {
			values := valuesOf(kept, r.Key)
			value, labelled := c.Type.Label(c.Offering, r.Key)
			return labelled && values.Len() < r.MinValues && !values.Has(value)
		}
		if names.Has(c.Type.Name) || names.Len() < fleetTypes || slices.ContainsFunc(varied, adds) {
			kept = append(kept, c)
			names.Insert(c.Type.Name)
		}
	}
	return kept
}

func valuesOf(choices []model.Choice, key string) sets.Set[string] {
	values := sets.New[string]()
	for _, c := range choices {
		if value, ok := c.Type.Label(c.Offering, key); ok {
			values.Insert(value)
		}
	}
	return values
}
