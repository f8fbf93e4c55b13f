package supply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	watch "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/wake"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/optimistic"
)

const (
	// renewal is how much newer a node must be for a sample that says the same to be written again.
	renewal = time.Hour
	// recheck is the wait for the cache to show a write. A watch event usually comes sooner.
	recheck = time.Second
)

// Reconciler stores on each node class what Provider has learned of it. It has a single work item.
type Reconciler struct {
	Client   client.Client
	Provider *Provider
	Recorder *event.Recorder
	Log      *slog.Logger
}

// gather makes one pass of the many Nodes that a plan launches. Planning does not wait for it.
const gather = 500 * time.Millisecond

// SetupWithManager runs the reconciler when a class, or what a node has allocatable, changes.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	all := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{{}} })
	differs := predicate.Funcs{UpdateFunc: func(update watch.UpdateEvent) bool {
		before, after := update.ObjectOld.(*corev1.Node), update.ObjectNew.(*corev1.Node)
		return !maps.Equal(before.Labels, after.Labels) || !equality.Semantic.DeepEqual(before.Status.Allocatable, after.Status.Allocatable)
	}}
	b := builder.ControllerManagedBy(mgr).Named("supply").Watches(&corev1.Node{}, wake.After(gather), builder.WithPredicates(differs))
	for _, kind := range r.Provider.NodeClassKinds() {
		object, err := newObject[client.Object](mgr.GetScheme(), kind)
		if err != nil {
			return err
		}
		b = b.Watches(object, all)
	}
	return b.Complete(r)
}

// Reconcile brings every class's record up to date.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	forgetDeparted := r.Provider.sightings.departed()
	listed, err := r.listSamples(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	var errs []error
	settled := true
	for _, kind := range r.Provider.NodeClassKinds() {
		classes, err := r.classes(ctx, kind)
		errs = append(errs, err)
		for _, c := range classes {
			wrote, err := r.store(ctx, kind, c, listed[c.spec])
			settled = settled && !wrote
			if !apierrors.IsConflict(err) {
				errs = append(errs, client.IgnoreNotFound(err))
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return reconcile.Result{}, err
	}
	if !settled {
		return reconcile.Result{RequeueAfter: recheck}, nil
	}
	// The cache shows that all is stored, so the nodes that had gone before this pass have had their say.
	forgetDeparted()
	return reconcile.Result{}, nil
}

// listSamples returns what the present Nodes show, by spec. The event that prompted a pass may not have reached
// Provider yet.
func (r *Reconciler) listSamples(ctx context.Context) (map[string]samples, error) {
	var nodes corev1.NodeList
	if err := r.Client.List(ctx, &nodes, client.HasLabels{LabelClassSpec}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	listed := map[string]samples{}
	for i := range nodes.Items {
		if seen, ok := sightingOf(&nodes.Items[i]); ok {
			if listed[seen.spec] == nil {
				listed[seen.spec] = samples{}
			}
			listed[seen.spec].offer(seen.instanceType, seen.sample)
		}
	}
	return listed, nil
}

func (r *Reconciler) classes(ctx context.Context, kind schema.GroupVersionKind) ([]class, error) {
	list, err := newObject[client.ObjectList](r.Client.Scheme(), kind.GroupVersion().WithKind(kind.Kind+"List"))
	if err != nil {
		return nil, err
	}
	if err := r.Client.List(ctx, list); err != nil {
		return nil, fmt.Errorf("listing each %s: %w", kind.Kind, err)
	}
	var classes []class
	err = meta.EachListItem(list, func(item runtime.Object) error {
		c, err := classOf(item.(client.Object))
		if err == nil {
			classes = append(classes, c)
		}
		return err
	})
	return classes, err
}

// store reports whether the class's record needed a write.
func (r *Reconciler) store(ctx context.Context, kind schema.GroupVersionKind, c class, listed samples) (bool, error) {
	if c.newer {
		r.Recorder.Publish(c.Object, event.Event{
			Warning: true, Reason: "LearnedAllocatableUnreadable", Quiet: time.Hour,
			Message: "A later version of Tenon wrote the annotation " + AnnotationLearned + "; remove it to let this version store corrections",
		})
		return false, nil
	}
	types, err := r.Provider.Provider.Catalog(ctx, karpv1.NodeClassReference{Group: kind.Group, Kind: kind.Kind, Name: c.GetName()})
	if errors.Is(err, cloud.ErrClassNotReady) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("listing the instance types of %s %s: %w", kind.Kind, c.GetName(), err)
	}
	now := r.Provider.clock.Now()
	wanted := c.stored.with(r.Provider.sightings.of(c.spec), now).with(listed, now)
	if !wanted.anyShort(types) {
		wanted = nil
	}
	_, annotated := c.GetAnnotations()[AnnotationLearned]
	alike := func(old, fresh sample) bool {
		return maps.Equal(old.Allocatable, fresh.Allocatable) && fresh.Created.Sub(old.Created) < renewal
	}
	if annotated == (wanted != nil) && maps.EqualFunc(c.stored, wanted, alike) {
		return false, nil
	}
	if err := r.write(ctx, c, wanted); err != nil {
		return true, fmt.Errorf("storing what nodes have allocatable on %s %s: %w", kind.Kind, c.GetName(), err)
	}
	for _, t := range types {
		if fresh, ok := wanted[t.Name]; ok && fresh.fallsShort(t) && !maps.Equal(fresh.Allocatable, c.stored[t.Name].Allocatable) {
			message := advice(fresh, t)
			r.Recorder.Publish(c.Object, event.Event{Warning: true, Reason: "AllocatableBelowPrediction", Message: message})
			r.Log.Warn("corrected an instance type", "nodeclass", c.GetName(), "instance-type", t.Name, "detail", message)
		}
	}
	return true, nil
}

// write fails with a conflict if the class has changed, so that a stale read cannot undo a record.
func (r *Reconciler) write(ctx context.Context, c class, wanted samples) error {
	before := c.DeepCopyObject().(client.Object)
	annotations := map[string]string{}
	maps.Copy(annotations, c.GetAnnotations())
	delete(annotations, AnnotationLearned)
	if wanted != nil {
		text, err := json.Marshal(record{recordVersion, c.spec, wanted})
		if err != nil {
			return err
		}
		annotations[AnnotationLearned] = string(text)
	}
	c.SetAnnotations(annotations)
	return r.Client.Patch(ctx, c.Object, optimistic.Patch(before))
}
