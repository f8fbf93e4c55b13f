// Package apitest is an in-memory API server for tests of reconcilers, with a
// cache that can fall behind and a client that can crash around any write.
package apitest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"tenon.sh/tenon/api"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
)

// ErrCrashed is what every write returns between a crash and Restart.
var ErrCrashed = errors.New("the controller has crashed")

// API is one test's API server. It is not safe for concurrent use.
type API struct {
	// Live is the server itself, for the test and for uncached reads.
	Live client.WithWatch
	// Writes lists what was asked of Cached, as "verb Kind/name".
	Writes []string
	// Events lists what was recorded, as "name reason: message".
	Events []string
	// Refuse, if set, can fail a write.
	Refuse func(write string, body client.Object) error
	// CrashAt is the point to crash at. Each write has two, before and after it, counted from 1.
	CrashAt int

	t       testing.TB
	scheme  *runtime.Scheme
	frozen  map[reflect.Type]client.Reader
	point   int
	crashed bool
}

// New returns a server that holds the objects.
func New(t testing.TB, objects ...client.Object) *API {
	a := &API{t: t, scheme: api.NewScheme(), frozen: map[reflect.Type]client.Reader{}}
	a.Live = a.builder().Build()
	a.Create(objects...)
	return a
}

func (a *API) builder() *fake.ClientBuilder {
	builder := fake.NewClientBuilder().WithScheme(a.scheme).WithStatusSubresource(&karpv1.NodeClaim{}).
		WithObjectTracker(clienttesting.NewObjectTracker(a.scheme, serializer.NewCodecFactory(a.scheme).UniversalDecoder()))
	for _, i := range index.All() {
		builder.WithIndex(i.Object, i.Field, i.Extract)
	}
	return builder
}

// Must fails the test on an error.
func (a *API) Must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// Create stores objects, status included. Each has its name for a UID.
func (a *API) Create(objects ...client.Object) {
	a.t.Helper()
	for _, object := range objects {
		object.SetUID(types.UID(object.GetName()))
		a.Must(a.Live.Create(a.t.Context(), object))
	}
}

// Exists reads an object again, in place, and reports whether it is there.
func (a *API) Exists(object client.Object) bool {
	a.t.Helper()
	err := a.Live.Get(a.t.Context(), client.ObjectKeyFromObject(object), object)
	a.Must(client.IgnoreNotFound(err))
	return err == nil
}

// Update reads an object in place, calls change and writes all but its status back.
func (a *API) Update(object client.Object, change func()) {
	a.t.Helper()
	a.Exists(object)
	change()
	a.Must(a.Live.Update(a.t.Context(), object))
}

// Delete asks for the deletion of an object.
func (a *API) Delete(object client.Object) {
	a.t.Helper()
	a.Must(a.Live.Delete(a.t.Context(), object))
}

// Freeze stops the cache from seeing further changes to the kind of a list, until Thaw.
func (a *API) Freeze(list client.ObjectList) {
	a.t.Helper()
	a.Must(a.Live.List(a.t.Context(), list))
	item, err := meta.GetItemsPtr(list)
	a.Must(err)
	snapshot := a.builder().WithLists(list).Build()
	a.frozen[reflect.TypeOf(list)] = snapshot
	a.frozen[reflect.PointerTo(reflect.TypeOf(item).Elem().Elem())] = snapshot
}

// Thaw lets the cache catch up.
func (a *API) Thaw() { clear(a.frozen) }

// Restart reports whether there was a crash, and lets writes through again.
func (a *API) Restart() (crashed bool) {
	crashed, a.crashed = a.crashed, false
	return crashed
}

// Write counts a write and makes it, crash permitting. A fake cloud calls it too.
func (a *API) Write(name string, body client.Object, write func() error) error {
	if a.crashesHere() {
		return ErrCrashed
	}
	a.Writes = append(a.Writes, name)
	if a.Refuse != nil {
		if err := a.Refuse(name, body); err != nil {
			return err
		}
	}
	err := write()
	if a.crashesHere() {
		return ErrCrashed
	}
	return err
}

// crashesHere passes a point, and reports whether the controller has crashed by then.
func (a *API) crashesHere() bool {
	a.point++
	a.crashed = a.crashed || a.point == a.CrashAt
	return a.crashed
}

// Cached returns the client that a reconciler is given.
func (a *API) Cached() client.Client {
	reader := func(of any) client.Reader {
		if snapshot, ok := a.frozen[reflect.TypeOf(of)]; ok {
			return snapshot
		}
		return a.Live
	}
	name := func(verb string, o client.Object) string {
		return fmt.Sprintf("%s %s/%s", verb, reflect.TypeOf(o).Elem().Name(), o.GetName())
	}
	return interceptor.NewClient(a.Live, interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, o client.Object, opts ...client.GetOption) error {
			return reader(o).Get(ctx, key, o, opts...)
		},
		List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			return reader(list).List(ctx, list, opts...)
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return a.Write(name("patch", o), o, func() error { return c.Patch(ctx, o, patch, opts...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, opts ...client.DeleteOption) error {
			return a.Write(name("delete", o), o, func() error { return c.Delete(ctx, o, opts...) })
		},
		SubResourcePatch: func(ctx context.Context, c client.Client, sub string, o client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
			return a.Write(name(sub, o), o, func() error { return c.SubResource(sub).Patch(ctx, o, patch, opts...) })
		},
		SubResourceCreate: func(ctx context.Context, c client.Client, sub string, o, body client.Object, opts ...client.SubResourceCreateOption) error {
			return a.Write(name(sub, o), body, func() error { return c.SubResource(sub).Create(ctx, o, body, opts...) })
		},
	})
}

// Event notes an event. With the two below, it makes an API a record.EventRecorder.
func (a *API) Event(object runtime.Object, _, reason, message string) {
	a.Events = append(a.Events, fmt.Sprintf("%s %s: %s", object.(client.Object).GetName(), reason, message))
}

// Eventf is Event with a format.
func (a *API) Eventf(object runtime.Object, kind, reason, format string, args ...any) {
	a.Event(object, kind, reason, fmt.Sprintf(format, args...))
}

// AnnotatedEventf is Eventf; the annotations are dropped.
func (a *API) AnnotatedEventf(object runtime.Object, _ map[string]string, kind, reason, format string, args ...any) {
	a.Eventf(object, kind, reason, format, args...)
}
