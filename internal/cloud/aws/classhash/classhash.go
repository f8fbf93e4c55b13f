// Package classhash says which of an EC2NodeClass's fields drift its nodes when they change.
package classhash

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	awsv1 "tenon.sh/tenon/api/aws/v1"
)

// Text spells those fields.
// It leaves out the selectors, whose results are compared instead, and takes no notice of the order of lists.
func Text(class *awsv1.EC2NodeClass) string {
	spec := class.Spec
	spec.AMIFamily, spec.IPPrefixCount = class.Family(), nil
	spec.SubnetSelectorTerms, spec.SecurityGroupSelectorTerms, spec.AMISelectorTerms, spec.CapacityReservationSelectorTerms = nil, nil, nil, nil
	var tree any
	text, _ := json.Marshal(spec)   // An API object always encodes,
	_ = json.Unmarshal(text, &tree) // and decodes again.
	return canonical(tree)
}

// canonical spells decoded JSON with its members sorted. What is empty is "", like what is absent.
func canonical(value any) string {
	var members []string
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			if text := canonical(member); text != "" {
				members = append(members, strconv.Quote(key)+":"+text)
			}
		}
	case []any:
		for _, member := range value {
			members = append(members, canonical(member))
		}
	default:
		return fmt.Sprintf("%#v", value)
	}
	if len(members) == 0 {
		return ""
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ",") + "}"
}
