package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// soldOut holds the entries of AnnotationNoCapacityFor. An offering is sold out if it has every term of one entry.
type soldOut [][]string

func parseSoldOut(text string) soldOut {
	var out soldOut
	for entry := range strings.SplitSeq(text, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			out = append(out, strings.Split(entry, "/"))
		}
	}
	return out
}

func (s soldOut) has(choice model.Choice) bool {
	return slices.ContainsFunc(s, func(terms []string) bool {
		return !slices.ContainsFunc(terms, func(term string) bool {
			return term != choice.Type.Name && term != choice.Offering.Zone && term != choice.Offering.CapacityType
		})
	})
}

// check refuses an entry that matches nothing, which is surely misspelt.
func (s soldOut) check(types []*model.InstanceType) error {
	for i, terms := range s {
		if !slices.ContainsFunc(types, func(t *model.InstanceType) bool {
			return slices.ContainsFunc(t.Offerings, func(o model.Offering) bool { return s[i : i+1].has(model.Choice{Type: t, Offering: &o}) })
		}) {
			return fmt.Errorf("%q matches no instance type, zone or capacity type of the class", strings.Join(terms, "/"))
		}
	}
	return nil
}

func shortageOf(missed []model.Choice) *cloud.CapacityError {
	if len(missed) == 0 {
		return nil
	}
	shortage := &cloud.CapacityError{}
	for _, choice := range missed {
		shortage.Offerings = append(shortage.Offerings, cloud.IDOf(choice))
	}
	return shortage
}

// hiddenMemory is the value of AnnotationHiddenEviction.
type hiddenMemory struct {
	bytes   int64
	percent float64
}

func parseHiddenMemory(text string) (hiddenMemory, error) {
	if number, ok := strings.CutSuffix(text, "%"); ok {
		if percent, err := strconv.ParseFloat(number, 64); err == nil && percent >= 0 && percent < 100 {
			return hiddenMemory{percent: percent}, nil
		}
	} else if quantity, err := resource.ParseQuantity(text); err == nil && quantity.Sign() >= 0 {
		return hiddenMemory{bytes: quantity.Value()}, nil
	}
	return hiddenMemory{}, fmt.Errorf("%q is not an amount such as 500Mi, or a percentage below 100 such as 5%%", text)
}

func (h hiddenMemory) takeFrom(node *corev1.Node) {
	if hidden := h.bytes + int64(h.percent/100*float64(node.Status.Capacity.Memory().Value())); hidden > 0 {
		// A mebibyte stays, since an allocatable of zero reads as one that is yet to be reported.
		left := max(1<<20, node.Status.Allocatable.Memory().Value()-hidden)
		node.Status.Allocatable[corev1.ResourceMemory] = *model.Quantity(corev1.ResourceMemory, left)
	}
}
