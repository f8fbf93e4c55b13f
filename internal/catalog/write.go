package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// Listing is a region's types, each with its on-demand price as its first offering.
type Listing struct {
	Region string
	Zones  []string
	At     time.Time
	Types  []*model.InstanceType
}

// WriteJSON writes a file for --catalog.
func (l Listing) WriteJSON(out io.Writer) error {
	entries := make([]map[string]any, len(l.Types))
	for i, t := range l.Types {
		entries[i] = map[string]any{
			"name":          t.Name,
			"labels":        t.Labels,
			"capacity":      t.Capacity.List(),
			"allocatable":   t.Allocatable.List(),
			"onDemandPrice": t.Offerings[0].Price.Dollars(),
		}
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", " ")
	return encoder.Encode(map[string]any{"region": l.Region, "zones": l.Zones, "instanceTypes": entries})
}

// WriteTable writes the form that is built in.
func (l Listing) WriteTable(out io.Writer) error {
	rows, used := make([]map[string]string, len(l.Types)), map[string]bool{}
	for i, t := range l.Types {
		rows[i] = cellsOf(t)
		for column := range rows[i] {
			used[column] = true
		}
	}
	groups := []string{"name", "price", "label", "capacity", "allocatable"}
	rank := func(column string) int {
		group, _, _ := strings.Cut(column, ":")
		return slices.Index(groups, group)
	}
	columns := slices.SortedFunc(maps.Keys(used), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })

	var text strings.Builder
	fmt.Fprintf(&text, `# EC2 instance types in %s with on-demand prices of %s, from AWS's APIs. Pod ENIs and network bandwidth are
# from the figures published with github.com/aws/karpenter-provider-aws (Apache-2.0). Allocatable is for AL2023's defaults.
# Prices are dollars an hour, CPU is in millicores, memory and storage are in MiB. An empty cell
# is an absent value. A resource with no allocatable column is allocatable in full.
%s
`, l.Region, l.At.Format("January 2006"), strings.Join(columns, "\t"))
	for _, row := range rows {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = row[column]
		}
		text.WriteString(strings.Join(cells, "\t") + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func cellsOf(t *model.InstanceType) map[string]string {
	cells := map[string]string{"name": t.Name, "price": t.Offerings[0].Price.String()}
	for key, value := range t.Labels {
		if key != corev1.LabelInstanceTypeStable {
			cells["label:"+key] = value
		}
	}
	amount := func(name corev1.ResourceName, amount int64) string {
		if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			amount /= mebibyte
		}
		return strconv.FormatInt(amount, 10)
	}
	for name, capacity := range t.Capacity {
		cells["capacity:"+string(name)] = amount(name, capacity)
		if slices.Contains(reservable(), name) {
			cells["allocatable:"+string(name)] = amount(name, t.Allocatable[name])
		}
	}
	return cells
}
