package sim

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// purchase is the offering that a launch takes.
type purchase struct {
	model.Choice
	// labels are those that an instance of it has.
	labels map[string]string
	// shortage names the sold-out offerings that would have been as good, if any.
	shortage *cloud.CapacityError
}

// choose returns the cheapest offering that fills the claim and is not sold out.
func choose(claim *karpv1.NodeClaim, types []*model.InstanceType, out soldOut) (purchase, error) {
	if err := out.check(types); err != nil {
		return purchase{}, fmt.Errorf("annotation %s: %w", AnnotationNoCapacityFor, err)
	}
	order, labels := cloud.OrderOf(claim, types)
	choices := order.Choices(types)
	if len(choices) == 0 {
		return purchase{}, fmt.Errorf("%w: no instance type meets the claim's requirements, labels and requests", cloud.ErrNoCapacity)
	}
	rank := func(a, b model.Choice) int {
		return cmp.Or(cmp.Compare(a.Offering.Price, b.Offering.Price), strings.Compare(a.Type.Name, b.Type.Name))
	}
	missed := slices.DeleteFunc(slices.Clone(choices), func(c model.Choice) bool { return !out.has(c) })
	choices = slices.DeleteFunc(choices, out.has)
	if len(choices) == 0 {
		return purchase{}, shortageOf(missed)
	}
	best := slices.MinFunc(choices, rank)
	missed = slices.DeleteFunc(missed, func(c model.Choice) bool { return rank(c, best) > 0 })
	ties := slices.DeleteFunc(choices, func(c model.Choice) bool { return rank(c, best) != 0 })

	// A hash of the name spreads claims over zones, and gives the same zone in every run.
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(claim.Name))
	choice := ties[hash.Sum32()%uint32(len(ties))]
	maps.Copy(labels, choice.Type.Labels)
	maps.Copy(labels, choice.Offering.Labels)
	return purchase{choice, labels, shortageOf(missed)}, nil
}
