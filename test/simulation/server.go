package simulation

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// byTenon is the author of the reconcilers' writes.
const byTenon = "tenon"

// server is the API server: versions, finalizers, the status subresource and
// graceful deletion. It keeps the objects that it is given.
type server struct {
	store
	timeline  *timeline
	version   int
	observers []func(change)
}

func newServer(t *timeline) *server { return &server{store: store{}, timeline: t} }

func (s *server) commit(c change) {
	if c.after != nil {
		s.version++
		c.after.SetResourceVersion(strconv.Itoa(s.version))
	}
	s.apply(c)
	if s.timeline.trace != nil {
		s.timeline.tracef("%s: %s", c.author, describe(c))
	}
	for _, observe := range s.observers {
		observe(c)
	}
}

func (s *server) create(author string, object client.Object) {
	object.SetUID(types.UID("uid-" + strconv.Itoa(s.version)))
	object.SetCreationTimestamp(s.timeline.stamp())
	object.SetGeneration(1)
	s.commit(change{after: object, author: author})
}

func (s *server) replace(author string, before, after client.Object) {
	if grace := after.GetDeletionGracePeriodSeconds(); grace != nil && *grace == 0 && len(after.GetFinalizers()) == 0 {
		after = nil
	}
	s.commit(change{before, after, author})
}

// edit changes the latest version of an object, if there is one.
func edit[T client.Object](s *server, author string, object T, do func(T)) {
	if before, exists := s.find(reflect.TypeOf(object), object.GetName()).(T); exists {
		after := clone(before)
		do(after)
		s.replace(author, before, after)
	}
}

// remove starts a deletion. Only a bound pod gets its grace.
func (s *server) remove(author string, object client.Object, grace int64) {
	if pod, ok := object.(*corev1.Pod); !ok || pod.Spec.NodeName == "" {
		grace = 0
	}
	if given := object.GetDeletionGracePeriodSeconds(); given != nil && *given <= grace {
		return
	}
	edit(s, author, object, func(o client.Object) {
		o.SetDeletionTimestamp(new(metav1.NewTime(s.timeline.stamp().Add(time.Duration(grace) * time.Second))))
		o.SetDeletionGracePeriodSeconds(&grace)
	})
}

// current returns the stored version of an object, if it meets the preconditions.
func (s *server) current(object client.Object, wanted *metav1.Preconditions) (client.Object, error) {
	stored := s.find(reflect.TypeOf(object), object.GetName())
	switch {
	case stored == nil:
		return nil, apierrors.NewNotFound(resourceOf(object), object.GetName())
	case wanted == nil:
	case wanted.UID != nil && *wanted.UID != stored.GetUID(), wanted.ResourceVersion != nil && *wanted.ResourceVersion != stored.GetResourceVersion():
		return nil, conflict(object)
	}
	return stored, nil
}

func conflict(object client.Object) error {
	return apierrors.NewConflict(resourceOf(object), object.GetName(), errors.New("the object has been modified"))
}

// update stores Tenon's new version of either an object's status or the rest of it, and returns the outcome.
func (s *server) update(stored, sent client.Object, status bool) (client.Object, error) {
	if version := sent.GetResourceVersion(); version != "" && version != stored.GetResourceVersion() {
		return nil, conflict(sent)
	}
	after := sent
	if status {
		after = clone(stored)
		field(after, "Status").Set(field(sent, "Status"))
	} else if kept := field(stored, "Status"); kept.IsValid() {
		field(after, "Status").Set(kept)
		if !equality.Semantic.DeepEqual(field(stored, "Spec").Interface(), field(after, "Spec").Interface()) {
			after.SetGeneration(stored.GetGeneration() + 1)
		}
	}
	s.replace(byTenon, stored, after)
	return after, nil
}

// patched returns a copy of an object with a merge patch or a JSON patch applied.
func patched(stored client.Object, patchType types.PatchType, data []byte) (client.Object, error) {
	document, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	switch patchType {
	case types.MergePatchType:
		document, err = jsonpatch.MergePatch(document, data)
	case types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(data); err == nil {
			document, err = operations.Apply(document)
		}
	default:
		panic("the simulated API server lacks patches of type " + patchType)
	}
	if err != nil {
		return nil, apierrors.NewInvalid(schema.GroupKind{Kind: resourceOf(stored).Resource}, stored.GetName(), nil)
	}
	after := reflect.New(reflect.TypeOf(stored).Elem()).Interface().(client.Object)
	return after, json.Unmarshal(document, after)
}

// describe spells a change for the trace.
func describe(c change) string {
	name := resourceOf(c.object()).Resource + " " + c.object().GetName()
	if c.after == nil {
		return "removed " + name
	}
	after, _ := json.Marshal(c.after)
	if c.before == nil {
		return "created " + name + " " + string(after)
	}
	before, _ := json.Marshal(c.before)
	difference, _ := jsonpatch.CreateMergePatch(before, after)
	return "changed " + name + " " + string(difference)
}
