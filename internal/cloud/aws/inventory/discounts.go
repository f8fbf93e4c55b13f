package inventory

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const anyFamily = "*"

var discountPattern = regexp.MustCompile(`^(\*|[a-z][a-z0-9-]*)\s*=\s*(\d{1,2}(?:\.\d+)?)%?$`)

// Discounts are percentages off the on-demand price, by instance family. They are a flag's value.
type Discounts map[string]float64

func (d Discounts) of(family string) float64 {
	if percent, ok := d[family]; ok {
		return percent
	}
	return d[anyFamily]
}

func (d *Discounts) String() string {
	var items []string
	for _, family := range slices.Sorted(maps.Keys(*d)) {
		items = append(items, fmt.Sprint(family, "=", (*d)[family]))
	}
	return strings.Join(items, ",")
}

// Type implements pflag.Value.
func (*Discounts) Type() string { return "discounts" }

// Set adds to the discounts.
func (d *Discounts) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		parts := discountPattern.FindStringSubmatch(item)
		if parts == nil {
			return fmt.Errorf("%q is not a family and a percentage under 100, such as m6i=28 or *=20", item)
		}
		if *d == nil {
			*d = Discounts{}
		}
		(*d)[parts[1]], _ = strconv.ParseFloat(parts[2], 64) // The pattern admits only numbers.
	}
	return nil
}
