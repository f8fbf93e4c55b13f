package sim

import (
	"fmt"
	"slices"
	"strings"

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
	return slices.ContainsFunc(s, func(terms []string) bool { return hasTerms(choice, terms) })
}

func hasTerms(choice model.Choice, terms []string) bool {
	for _, term := range terms {
		if term != choice.Type.Name && term != choice.Offering.Zone && term != choice.Offering.CapacityType {
			return false
		}
	}
	return true
}

// check refuses an entry that matches nothing, which is surely misspelt.
func (s soldOut) check(types []*model.InstanceType) error {
	for _, terms := range s {
		matches := func(t *model.InstanceType) bool {
			return slices.ContainsFunc(t.Offerings, func(o model.Offering) bool { return hasTerms(model.Choice{Type: t, Offering: &o}, terms) })
		}
		if !slices.ContainsFunc(types, matches) {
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
