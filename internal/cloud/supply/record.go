package supply

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
)

const (
	// AnnotationLearned, on a node class, holds what its nodes turned out to have allocatable.
	AnnotationLearned = "tenon.sh/learned-allocatable"
	// LabelClassSpec, on a claim and its Node, is a digest of the node class as it was at the launch.
	LabelClassSpec = "tenon.sh/class-spec"

	recordVersion = 1
)

// record is the value of AnnotationLearned.
type record struct {
	Version int     `json:"version"`
	Spec    string  `json:"spec"`
	Types   samples `json:"types"`
}

// class is a node class and what is stored on it.
type class struct {
	client.Object
	spec string
	// stored is empty if the record is of another spec, or cannot be read.
	stored samples
	// newer marks a record in a later format, which must be left as it is.
	newer bool
}

func classOf(object client.Object) (class, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return class{}, err
	}
	spec, err := json.Marshal([]any{object.GetName(), object.GetUID(), fields["spec"]})
	if err != nil {
		return class{}, err
	}
	digest := sha256.Sum256(spec)
	c := class{Object: object, spec: hex.EncodeToString(digest[:8])}

	var stored record
	readable := json.Unmarshal([]byte(object.GetAnnotations()[AnnotationLearned]), &stored) == nil
	c.newer = stored.Version > recordVersion
	if readable && stored.Version == recordVersion && stored.Spec == c.spec {
		c.stored = stored.Types
	}
	return c, nil
}

// readClass fails if the read does: to go on without the record would repeat a known mistake.
func (p *Provider) readClass(ctx context.Context, ref karpv1.NodeClassReference) (class, error) {
	kinds := p.NodeClassKinds()
	i := slices.IndexFunc(kinds, func(kind schema.GroupVersionKind) bool { return kind.GroupKind() == ref.GroupKind() })
	if i < 0 {
		return class{}, fmt.Errorf("%w: this cloud does not serve %s", cloud.ErrClassNotReady, ref.GroupKind())
	}
	object, err := newObject[client.Object](p.client.Scheme(), kinds[i])
	if err != nil {
		return class{}, err
	}
	if err := p.client.Get(ctx, client.ObjectKey{Name: ref.Name}, object); apierrors.IsNotFound(err) {
		return class{}, fmt.Errorf("%w: %s %s does not exist", cloud.ErrClassNotReady, ref.Kind, ref.Name)
	} else if err != nil {
		return class{}, fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	}
	return classOf(object)
}

func newObject[T runtime.Object](scheme *runtime.Scheme, kind schema.GroupVersionKind) (T, error) {
	object, err := scheme.New(kind)
	typed, ok := object.(T)
	if err == nil && !ok {
		err = fmt.Errorf("%s is not an API object", kind)
	}
	return typed, err
}
