package fit

import (
	"strconv"
	"strings"

	"tenon.sh/tenon/internal/model"
)

// writeFields extends a cache key. Labels never hold the control characters that it separates with.
func writeFields(key *strings.Builder, fields ...string) {
	for _, field := range fields {
		key.WriteString(field)
		key.WriteByte(0)
	}
	key.WriteByte(1)
}

func writeRequirements(key *strings.Builder, requirements model.Requirements) {
	for _, r := range requirements {
		writeFields(key, r.Key, string(r.Operator))
		writeFields(key, r.Values...)
	}
	key.WriteByte(2)
}

func writeSelector(key *strings.Builder, selector model.PodSelector) {
	writeFields(key, selector.Namespaces...)
	if selector.ByNamespaceLabels {
		writeRequirements(key, selector.NamespaceLabels)
	}
	writeRequirements(key, selector.Labels)
}

func writeNumber(key *strings.Builder, number int) {
	key.WriteString(strconv.Itoa(number))
	key.WriteByte(1)
}
