package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// An observed is one version of an object, as a watch delivered it.
type observed[T client.Object] struct {
	object T
	// revision orders versions across kinds, because the sandbox has one etcd.
	revision int64
	at       time.Time
	// gone marks the object's removal; object is then its last state.
	gone bool
}

// A history holds every version of every object of a kind, oldest first. Only a restart of the API server can
// leave a gap in it.
type history[T client.Object] []observed[T]

// nodeHistory, claimHistory and podHistory include every write made before the call.
func (c *cluster) nodeHistory() history[*corev1.Node]       { return c.nodeLog.caughtUp(c) }
func (c *cluster) claimHistory() history[*karpv1.NodeClaim] { return c.claimLog.caughtUp(c) }
func (c *cluster) podHistory() history[*corev1.Pod]         { return c.podLog.caughtUp(c) }

// of returns the versions of the object with a name.
func (h history[T]) of(name string) history[T] {
	return h.where(func(object T) bool { return object.GetName() == name })
}

func (h history[T]) where(holds func(T) bool) history[T] {
	return slices.DeleteFunc(slices.Clone(h), func(v observed[T]) bool { return !holds(v.object) })
}

// names returns the name of every object that ever existed, in order of appearance.
func (h history[T]) names() []string {
	var names []string
	for _, v := range h {
		if !slices.Contains(names, v.object.GetName()) {
			names = append(names, v.object.GetName())
		}
	}
	return names
}

// asOf returns the named object as it was at a revision, which may be that of a write to another kind.
func (h history[T]) asOf(name string, revision int64) (object T, existed bool) {
	for _, v := range h.of(name) {
		if v.revision <= revision {
			object, existed = v.object, !v.gone
		}
	}
	return object, existed
}

type recording[T client.Object] struct {
	emptyList client.ObjectList

	mu       sync.Mutex
	versions history[T]
	live     map[types.UID]int64
}

func startRecording[T client.Object](c *cluster, kind T, emptyList client.ObjectList) *recording[T] {
	c.t.Helper()
	r := &recording[T]{emptyList: emptyList, live: map[types.UID]int64{}}
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list := r.newList()
			return list, c.client.List(ctx, list)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.client.Watch(ctx, r.newList(), &client.ListOptions{Raw: &options})
		},
	}, kind, 0)
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { r.add(object, false) },
		UpdateFunc: func(_, object any) { r.add(object, false) },
		DeleteFunc: func(object any) { r.add(object, true) },
	})
	c.must(err)
	// The informer would report the end of the test as a failed watch.
	go informer.RunWithContext(logr.NewContext(c.t.Context(), logr.Discard()))
	c.eventually("the watch to start", func() error {
		if !informer.HasSynced() {
			return fmt.Errorf("%T has not synced", kind)
		}
		return nil
	})
	return r
}

func (r *recording[T]) newList() client.ObjectList {
	return r.emptyList.DeepCopyObject().(client.ObjectList)
}

func (r *recording[T]) add(delivered any, gone bool) {
	if missed, ok := delivered.(cache.DeletedFinalStateUnknown); ok {
		delivered = missed.Obj
	}
	object := delivered.(T)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.versions = append(r.versions, observed[T]{object: object, revision: revisionOf(object), at: time.Now(), gone: gone})
	r.live[object.GetUID()] = revisionOf(object)
	if gone {
		delete(r.live, object.GetUID())
	}
}

// caughtUp waits until the watch agrees with a list, or has gone past it.
func (r *recording[T]) caughtUp(c *cluster) history[T] {
	c.t.Helper()
	list, want := r.newList(), map[types.UID]int64{}
	for _, object := range listOf[T](c, list) {
		want[object.GetUID()] = revisionOf(object)
	}
	c.eventually("the watch to catch up", func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if n := len(r.versions); maps.Equal(r.live, want) || n > 0 && r.versions[n-1].revision >= revisionOf(list) {
			return nil
		}
		return fmt.Errorf("%T is behind", list)
	})
	return r.soFar()
}

// soFar returns copies, so that a test may refresh or update them.
func (r *recording[T]) soFar() history[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	versions := slices.Clone(r.versions)
	for i := range versions {
		versions[i].object = versions[i].object.DeepCopyObject().(T)
	}
	return versions
}

func revisionOf(object interface{ GetResourceVersion() string }) int64 {
	revision, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64) // etcd's revisions are always numbers
	return revision
}

// timeline renders the latest changes to all three kinds, for the output of a failed test.
func (c *cluster) timeline() string {
	const shown = 120
	all := slices.Concat(untyped(c.nodeLog.soFar()), untyped(c.claimLog.soFar()), untyped(c.podLog.soFar()))
	slices.SortStableFunc(all, func(a, b observed[client.Object]) int { return cmp.Compare(a.revision, b.revision) })
	var lines []string
	last := map[types.UID]string{}
	for _, v := range all {
		summary := summarize(v.object)
		if v.gone {
			summary = "gone"
		}
		if last[v.object.GetUID()] != summary {
			last[v.object.GetUID()] = summary
			_, kind, _ := strings.Cut(fmt.Sprintf("%T", v.object), ".")
			lines = append(lines, fmt.Sprintf("%s %s %s: %s", v.at.Format("15:04:05.000"), kind, v.object.GetName(), summary))
		}
	}
	return strings.Join(lines[max(0, len(lines)-shown):], "\n")
}

func untyped[T client.Object](h history[T]) history[client.Object] {
	var out history[client.Object]
	for _, v := range h {
		out = append(out, observed[client.Object]{object: v.object, revision: v.revision, at: v.at, gone: v.gone})
	}
	return out
}

func summarize(object client.Object) string {
	var facts []string
	switch o := object.(type) {
	case *corev1.Node:
		for _, condition := range o.Status.Conditions {
			if condition.Type == corev1.NodeReady {
				facts = append(facts, "Ready="+string(condition.Status))
			}
		}
		for _, taint := range o.Spec.Taints {
			facts = append(facts, taint.ToString())
		}
	case *karpv1.NodeClaim:
		for _, condition := range o.Status.Conditions {
			facts = append(facts, fmt.Sprintf("%s=%s(%s)", condition.Type, condition.Status, condition.Reason))
		}
	case *corev1.Pod:
		facts = append(facts, string(o.Status.Phase), "node="+o.Spec.NodeName)
	}
	if object.GetDeletionTimestamp() != nil {
		facts = append(facts, fmt.Sprint("deleting, finalizers ", object.GetFinalizers()))
	}
	return cmp.Or(strings.Join(facts, " "), "present")
}

func firstVersion[T client.Object](t *testing.T, h history[T], holds func(T) bool) observed[T] {
	t.Helper()
	if h = h.where(holds); len(h) == 0 {
		t.Fatal("no version of the object is as expected")
	}
	return h[0]
}

func lastVersion[T client.Object](t *testing.T, h history[T]) observed[T] {
	t.Helper()
	if len(h) == 0 || !h[len(h)-1].gone {
		t.Fatal("the object was not seen to go")
	}
	return h[len(h)-1]
}

func (c *cluster) wantClaimsEver(want int) {
	c.t.Helper()
	if names := c.claimHistory().names(); len(names) != want {
		c.t.Fatalf("there have been the claims %q, want %d", names, want)
	}
}

// wantNeverBack fails if a Node ever got a taint again after losing it.
func (c *cluster) wantNeverBack(node *corev1.Node, key string) {
	c.t.Helper()
	had, lost := false, false
	for _, v := range c.nodeHistory().of(node.Name) {
		has := nodeHasTaint(v.object, key, "")
		if has && lost {
			c.t.Fatalf("%s came back on %s", key, node.Name)
		}
		had, lost = had || has, had && !has
	}
	if !lost {
		c.t.Fatalf("%s never had and lost %s", node.Name, key)
	}
}
