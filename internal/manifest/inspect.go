package manifest

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// inspector compares a JSON value with a Go type, field by field.
type inspector struct {
	*findings
	// stored is set for an object from a cluster, whose unknown fields are newer
	// than this program rather than misspelt.
	stored bool
}

// inspect reports the unknown fields of a document, and the values that object cannot hold.
func inspect(value map[string]any, object any, f *findings) {
	inspector{f, isStored(value)}.value(value, reflect.TypeOf(object), nil)
}

func isStored(object map[string]any) bool {
	metadata, _ := object["metadata"].(map[string]any)
	return metadata["uid"] != nil
}

func (in inspector) value(value any, t reflect.Type, path *field.Path) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	entries, isMapping := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case value == nil:
	case decodesItself(t):
		in.leaf(value, t, path)
	case t.Kind() == reflect.Struct && isMapping:
		in.fields(entries, t, path)
	case t.Kind() == reflect.Map && isMapping:
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			in.value(entries[key], t.Elem(), path.Child(key))
		}
	case t.Kind() == reflect.Slice && isList:
		for i, item := range items {
			in.value(item, t.Elem(), path.Index(i))
		}
	default:
		in.leaf(value, t, path)
	}
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func (in inspector) fields(entries map[string]any, t reflect.Type, path *field.Path) {
	known := map[string]reflect.Type{}
	addFields(t, known)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if fieldType, ok := known[key]; ok {
			in.value(entries[key], fieldType, path.Child(key))
			continue
		}
		switch meant := nearest(key, slices.Sorted(maps.Keys(known))); {
		case meant == "" && !in.stored && homeOf(key, path) != "":
			in.refuse(path.Child(key), "unknown field here; it belongs %s, so check the indentation", homeOf(key, path))
		case meant == "" || in.stored:
			in.remark(path.Child(key), "unknown field, ignored; check its spelling and indentation")
		case changesPlan(path.Child(meant)):
			in.refuse(path.Child(key), "unknown field; did you mean %s?", meant)
		default:
			in.remark(path.Child(key), "unknown field, ignored; did you mean %s?", meant)
		}
	}
}

// homeOf says where a field that changes the plan belongs, given that parent has
// no such field. It returns "" for any other key.
func homeOf(key string, parent *field.Path) string {
	switch key {
	case "requests":
		return "under a container's resources"
	case "limits":
		return "under a container's resources, or in a NodePool's spec"
	case "cpu", "memory":
		return "under requests or limits"
	case "resources":
		return "in a container"
	case "containers", "initContainers", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints":
		return "in the pod's spec (a workload's spec.template.spec)"
	case "nodeAffinity", "podAffinity", "podAntiAffinity":
		return "under the pod's affinity"
	case requiredField, preferredField:
		return "under nodeAffinity, podAffinity or podAntiAffinity"
	case "requirements", "taints", "startupTaints":
		return "in a NodePool's spec.template.spec"
	case "replicas", "parallelism", "completions":
		// In spec itself, the kind has no such number and the plan is right without it.
		if pathText(parent) != "spec" {
			return "in the workload's own spec"
		}
	}
	return ""
}

// changesPlan reports whether a plan made without the field would be a wrong one.
// Manifests in use have slips elsewhere, which are no reason to refuse them.
func changesPlan(path *field.Path) bool {
	for _, step := range strings.Split(path.String(), ".") {
		switch name, _, _ := strings.Cut(step, "["); name {
		case "namespace", "labels", "replicas", "parallelism", "completions", "suspend",
			"initContainers", "resources", "overhead", "hostPort", "nodeName", "nodeSelector",
			"affinity", "tolerations", "topologySpreadConstraints",
			"requirements", "taints", "startupTaints", "limits", "weight", "kubelet", "allocatable":
			return true
		}
	}
	return false
}

func addFields(t reflect.Type, known map[string]reflect.Type) {
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			known[name] = f.Type
		} else if f.Anonymous {
			addFields(f.Type, known)
		}
	}
}

func (in inspector) leaf(value any, t reflect.Type, path *field.Path) {
	data, _ := json.Marshal(value) // it was just decoded from JSON
	tooLong := t == reflect.TypeFor[resource.Quantity]() && hasLongExponent(data)
	if !tooLong && json.Unmarshal(data, reflect.New(t).Interface()) == nil {
		return
	}
	got, unquoted := string(data), false
	switch value := value.(type) {
	case map[string]any:
		got = "a mapping"
	case []any:
		got = "a list"
	case string:
		got = quote(value)
	default:
		unquoted = true
	}
	if unquoted && t.Kind() == reflect.String {
		in.refuse(path, "expected text, but this reads as %s; put it in quotes", got)
	} else {
		in.refuse(path, "expected %s, not %s", expected(t), got)
	}
}

func expected(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return "a quantity such as 2, 500m or 4Gi"
	case reflect.TypeFor[metav1.Time]():
		return "a time such as 2026-01-31T09:00:00Z"
	}
	switch {
	case decodesItself(t):
		return "a whole number or text"
	case t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Int32:
		return "an unquoted whole number up to 2147483647"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct:
		return "a mapping"
	default:
		return "an unquoted whole number"
	}
}

// hasLongExponent looks for a value that ends like 1e-999999999, which as a
// quantity takes minutes to parse. An ID in hexadecimal may match too.
func hasLongExponent(data []byte) bool {
	const manyDigits = 3
	for i, c := range data {
		if c != 'e' && c != 'E' || i == 0 || !isDigit(data[i-1]) && data[i-1] != '.' {
			continue
		}
		exponent := bytes.TrimLeft(data[i+1:], "+-")
		rest := bytes.TrimLeft(exponent, "0123456789")
		if len(exponent)-len(rest) >= manyDigits && (len(rest) == 0 || strings.IndexByte("\",} \t\r\n", rest[0]) >= 0) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
