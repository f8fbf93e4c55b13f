package simulation

import (
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// kind is the pointer type of an object.
type kind = reflect.Type

// store holds objects by kind, in the order of their names, which are unique
// across namespaces here. Neither an object nor a slice changes once it is stored.
type store map[kind][]client.Object

func (s store) search(k kind, name string) (int, bool) {
	return slices.BinarySearchFunc(s[k], name, func(o client.Object, name string) int { return strings.Compare(o.GetName(), name) })
}

func (s store) find(k kind, name string) client.Object {
	if i, found := s.search(k, name); found {
		return s[k][i]
	}
	return nil
}

// change is a creation if before is nil, and a removal if after is.
type change struct {
	before, after client.Object
	author        string
}

func (c change) object() client.Object {
	if c.after != nil {
		return c.after
	}
	return c.before
}

func (s store) apply(c change) {
	k := reflect.TypeOf(c.object())
	i, found := s.search(k, c.object().GetName())
	rest := s[k][i:]
	if found {
		rest = rest[1:]
	}
	if c.after == nil {
		s[k] = slices.Concat(s[k][:i], rest)
	} else {
		s[k] = slices.Concat(s[k][:i], []client.Object{c.after}, rest)
	}
}

func all[T client.Object](s store) []T {
	objects := s[reflect.TypeFor[T]()]
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i] = object.(T)
	}
	return typed
}

// named returns nil if there is no such object.
func named[T client.Object](s store, name string) T {
	object, _ := s.find(reflect.TypeFor[T](), name).(T)
	return object
}

func clone[T client.Object](object T) T { return object.DeepCopyObject().(T) }

func assign(to, from client.Object) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }

func field(object any, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

func resourceOf(object client.Object) schema.GroupResource {
	return schema.GroupResource{Resource: reflect.TypeOf(object).Elem().Name()}
}

func (s store) get(key client.ObjectKey, into client.Object) error {
	object := s.find(reflect.TypeOf(into), key.Name)
	if object == nil || object.GetNamespace() != key.Namespace {
		return apierrors.NewNotFound(resourceOf(into), key.Name)
	}
	assign(into, clone(object))
	return nil
}

// indexes are the fields that objects can be listed by.
type indexes map[indexKey]client.IndexerFunc

type indexKey struct {
	kind  kind
	field string
}

func itemKind(list client.ObjectList) kind {
	return reflect.PointerTo(field(list, "Items").Type().Elem())
}

func (s store) matching(k kind, options *client.ListOptions, known indexes) ([]client.Object, error) {
	found := slices.DeleteFunc(slices.Clone(s[k]), func(o client.Object) bool {
		return options.Namespace != "" && options.Namespace != o.GetNamespace() ||
			options.LabelSelector != nil && !options.LabelSelector.Matches(labels.Set(o.GetLabels()))
	})
	if options.FieldSelector == nil {
		return found, nil
	}
	for _, wanted := range options.FieldSelector.Requirements() {
		extract := known[indexKey{k, wanted.Field}]
		if extract == nil {
			return nil, apierrors.NewBadRequest("field label not supported: " + wanted.Field)
		}
		found = slices.DeleteFunc(found, func(o client.Object) bool { return !slices.Contains(extract(o), wanted.Value) })
	}
	return found, nil
}

func fill(list client.ObjectList, objects []client.Object, shared bool) {
	items := field(list, "Items")
	items.Set(reflect.MakeSlice(items.Type(), len(objects), len(objects)))
	for i, object := range objects {
		if !shared {
			object = clone(object)
		}
		items.Index(i).Set(reflect.ValueOf(object).Elem())
	}
}
