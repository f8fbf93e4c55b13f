package awssim

import (
	"encoding/json"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// longestList keeps an index in a key from asking for any amount of memory.
const longestList = 5000

// decodeQuery fills one of the SDK's input structs from keys such as Filter.1.Value.2.
func decodeQuery(form url.Values, into any) error {
	for key := range form {
		if key == "Action" || key == "Version" {
			continue
		}
		if !assign(reflect.ValueOf(into), strings.Split(strings.ReplaceAll(key, ".member.", "."), "."), form.Get(key)) {
			return refuse("UnknownParameter", "The parameter %s is not recognized", key)
		}
	}
	return nil
}

func assign(v reflect.Value, path []string, text string) bool {
	switch {
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return assign(v.Elem(), path, text)
	case len(path) == 0:
		if v.Kind() == reflect.String {
			v.SetString(text)
			return true
		}
		if v.Type() == reflect.TypeFor[time.Time]() {
			text = strconv.Quote(text)
		}
		return json.Unmarshal([]byte(text), v.Addr().Interface()) == nil
	case v.Kind() == reflect.Slice:
		n, err := strconv.Atoi(path[0])
		if err != nil || n < 1 || n > longestList {
			return false
		}
		if n > v.Len() {
			v.Grow(n - v.Len())
			v.SetLen(n)
		}
		return assign(v.Index(n-1), path[1:], text)
	case v.Kind() == reflect.Struct:
		// The SDK names a list in the plural, and the wire mostly in the singular.
		for _, name := range []string{path[0], path[0] + "s", map[string]string{"SecurityGroupId": "Groups", "ResourceId": "Resources"}[path[0]]} {
			if field := v.FieldByName(name); field.CanSet() {
				return assign(field, path[1:], text)
			}
		}
	}
	return false
}
