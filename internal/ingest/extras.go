package ingest

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Extras holds the objects of the kinds that only some Features read.
type Extras map[reflect.Type]map[types.NamespacedName]client.Object

// Put stores an object or, if it is gone, drops it. It returns the version that it replaces, or nil.
func (e Extras) Put(object client.Object, gone bool) (previous client.Object) {
	kind, key := reflect.TypeOf(object), client.ObjectKeyFromObject(object)
	if e[kind] == nil {
		e[kind] = map[types.NamespacedName]client.Object{}
	}
	previous = e[kind][key]
	if gone {
		delete(e[kind], key)
	} else {
		e[kind][key] = object
	}
	return previous
}

// All returns the objects of one kind, by namespace and name.
func All[T client.Object](e Extras) (objects []T) {
	for _, object := range e[reflect.TypeFor[T]()] {
		objects = append(objects, object.(T))
	}
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}

func find[T client.Object](e Extras, namespace, name string) (object T, found bool) {
	object, found = e[reflect.TypeFor[T]()][types.NamespacedName{Namespace: namespace, Name: name}].(T)
	return object, found
}
