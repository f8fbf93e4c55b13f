package eksctl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tenon.sh/tenon/internal/manifest"
)

// file is a document being read. It keeps the first problem, since later ones often follow from it.
type file struct {
	document *manifest.Document
	problem  error
}

// value is a place in a document. Asking it for the wrong type records a problem and gives a zero.
type value struct {
	file *file
	path string
	raw  any
}

func (v value) present() bool { return v.raw != nil }

func (v value) refuse(format string, args ...any) {
	if v.file.problem == nil {
		v.file.problem = v.file.document.Errorf(v.path, format, args...)
	}
}

func as[T any](v value, fix string) T {
	typed, ok := v.raw.(T)
	if !ok && v.present() {
		v.refuse("%s", fix)
	}
	return typed
}

func (v value) fields() map[string]any {
	return as[map[string]any](v, "not a map; write fields as name: value")
}

func (v value) flag() bool { return as[bool](v, "not a boolean; write true or false, without quotes") }

func (v value) text() string {
	switch v.raw.(type) {
	case []any, map[string]any:
		return as[string](v, "not a string; write a single value")
	default:
		return as[string](v, "not a string; put the value in quotes")
	}
}

func (v value) count() int64 {
	n := as[int64](v, "not a whole number; write one, without quotes")
	if n < 0 {
		v.refuse("%d is negative; write 0 or more", n)
	}
	return n
}

func (v value) items() []value {
	var items []value
	for i, raw := range as[[]any](v, "not a list; begin each item with a dash") {
		items = append(items, value{v.file, fmt.Sprintf("%s[%d]", v.path, i), raw})
	}
	return items
}

func (v value) keys() []string { return slices.Sorted(maps.Keys(v.fields())) }

// member returns the entry of a map under exactly this key.
func (v value) member(key string) value {
	return value{v.file, strings.TrimPrefix(v.path+"."+key, "."), v.fields()[key]}
}

// get returns a field. Fields that are not read are passed over, so one that is
// nearly this one is refused: a lost taint or type would go unnoticed.
func (v value) get(name string) value {
	for _, key := range v.keys() {
		// These two differ by no more than a slip, and both exist.
		exists := key == "instanceType" || key == "instanceTypes"
		if key != name && !exists && stem(key) == stem(name) {
			v.member(key).refuse("unknown field; did you mean %s?", name)
		}
	}
	return v.member(name)
}

// stem drops what people vary in a field's name: case, separators and plurals.
func stem(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("s-_ ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// only refuses any field but the given ones.
func (v value) only(names ...string) {
	for _, key := range v.keys() {
		if !slices.Contains(names, key) {
			v.member(key).refuse("unknown field; the fields here are %s", strings.Join(names, ", "))
		}
	}
}
