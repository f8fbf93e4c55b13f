package cloud

import (
	"fmt"
	"strings"

	"tenon.sh/tenon/internal/model"
)

// namedOfferings is how many offerings a CapacityError's text spells out.
const namedOfferings = 5

// OfferingID names an offering, whatever the node class.
type OfferingID struct {
	InstanceType, Zone, CapacityType string
}

// IDOf names a choice's offering.
func IDOf(choice model.Choice) OfferingID {
	return OfferingID{choice.Type.Name, choice.Offering.Zone, choice.Offering.CapacityType}
}

func (id OfferingID) String() string { return id.InstanceType + "/" + id.Zone + "/" + id.CapacityType }

// CapacityError is an ErrNoCapacity that says which offerings were sold out.
type CapacityError struct {
	Offerings []OfferingID
}

func (e *CapacityError) Error() string {
	var names []string
	for _, id := range e.Offerings[:min(len(e.Offerings), namedOfferings)] {
		names = append(names, id.String())
	}
	if more := len(e.Offerings) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	if len(names) == 0 {
		return ErrNoCapacity.Error()
	}
	return ErrNoCapacity.Error() + " for " + strings.Join(names, ", ")
}

func (e *CapacityError) Unwrap() error { return ErrNoCapacity }
