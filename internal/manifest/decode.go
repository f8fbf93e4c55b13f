package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"
)

// decode sets d.Object, if the kind is one that is read and the document is sound.
func (ks kinds) decode(d *Document) (f findings) {
	if d.JSON[0] != '{' {
		f.refuse(nil, "not a Kubernetes object; expected YAML or JSON with an apiVersion and a kind")
		return f
	}
	k := ks.find(d, &f)
	if k == nil {
		return f
	}
	object := reflect.New(k.goType).Interface().(client.Object)
	if k.definition == nil {
		decodeInto(object, d.JSON, &f)
	} else if def, err := k.definition(); err != nil {
		f.refuse(nil, "%v", err)
	} else {
		def.admit(object, d.JSON, &f)
	}
	if len(f.problems) > 0 {
		return f
	}
	object.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	identify(d, object, k.namespaced, &f)
	check(object, &f)
	d.Object = object
	return f
}

// decodeInto decodes a sound document at full speed. Any other takes the slow
// way, because the decoder's own errors do not name the field.
func decodeInto(object client.Object, data []byte, f *findings) {
	if !hasLongExponent(data) {
		if strictErrs, err := kjson.UnmarshalStrict(data, object); err == nil && len(strictErrs) == 0 {
			return
		}
		reflect.ValueOf(object).Elem().SetZero()
	}
	if value := parse(data, f); value != nil {
		convert(value, object, f)
	}
}

// parse decodes a document into maps and lists, or returns nil.
func parse(data []byte, f *findings) (value map[string]any) {
	repeats, err := kjson.UnmarshalStrict(data, &value, kjson.DisallowDuplicateFields)
	if err != nil {
		f.refuse(nil, "%v", err)
		return nil
	}
	for _, err := range repeats {
		if at, ok := errors.AsType[kjson.FieldError](err); ok {
			f.refuse(field.NewPath(at.FieldPath()), "set twice; remove one")
		}
	}
	return value
}

// convert fills object from a parsed document. As with kubectl, 3.0 becomes 3 on the way.
func convert(value map[string]any, object client.Object, f *findings) {
	inspect(value, object, f)
	if len(f.problems) > 0 {
		return
	}
	data, err := json.Marshal(value)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, object)
	}
	if err != nil {
		f.refuse(nil, "%v", err)
	}
}

// identify settles the name and namespace as the API server would.
func identify(d *Document, object client.Object, namespaced bool, f *findings) {
	metadata := field.NewPath("metadata")
	name, namespace := object.GetName(), ""
	if name == "" && object.GetGenerateName() != "" {
		// A stand-in for the random suffix; addOnce makes it unique.
		name = object.GetGenerateName() + "0"
	}
	if name == "" {
		f.refuse(metadata.Child("name"), "missing; give the object a name")
	} else if len(validation.IsDNS1123Subdomain(name)) > 0 {
		f.refuse(metadata.Child("name"), "%s is not a valid name; use up to 253 lower-case letters, digits, - and .", quote(name))
	}
	if namespaced {
		namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			f.refuse(metadata.Child("namespace"), "%s is not a valid namespace; use up to 63 lower-case letters, digits and -", quote(namespace))
		}
	}
	object.SetNamespace(namespace)
	d.Namespace = namespace
}

// quote shows a value of the user's in a message, cut to a readable length.
func quote(text string) string {
	const longest = 80
	if len(text) > longest {
		return fmt.Sprintf("%q...", text[:longest])
	}
	return fmt.Sprintf("%q", text)
}

// decodeAll decodes the documents on every processor.
func decodeAll(documents []*Document, kinds kinds) []findings {
	results := make([]findings, len(documents))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(documents); i = int(next.Add(1)) - 1 {
				results[i] = kinds.decode(documents[i])
			}
		})
	}
	workers.Wait()
	return results
}
