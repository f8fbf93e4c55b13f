package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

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

// decodeInto decodes at full speed, and turns to the slow inspection only to
// explain what went wrong: the decoder's own errors do not name the field.
func decodeInto(object client.Object, data []byte, f *findings) {
	inspected := false
	if hasLongExponent(data) {
		if inspect(object, data, f); len(f.problems) > 0 {
			return
		}
		inspected = true
	}
	strictErrs, err := kjson.UnmarshalStrict(data, object)
	if (err != nil || len(strictErrs) > 0) && !inspected {
		inspect(object, data, f)
	}
	refuseRepeats(strictErrs, f)
	if err != nil && len(f.problems) == 0 {
		f.refuse(nil, "%v", err)
	}
}

func refuseRepeats(strictErrs []error, f *findings) {
	for _, err := range strictErrs {
		if at, ok := errors.AsType[kjson.FieldError](err); ok && strings.HasPrefix(err.Error(), "duplicate") {
			f.refuse(field.NewPath(at.FieldPath()), "set twice; remove one")
		}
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
