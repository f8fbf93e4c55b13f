// Package wake decides which watch events cause a controller's pass, and how soon.
package wake

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	watchevent "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// After asks for a pass that long after an event, so that a busy cluster does not cause one for each.
func After(delay time.Duration) handler.EventHandler {
	return If(delay, func(client.Object) bool { return true })
}

// If is After for the events in which some version of the object matters.
func If[T client.Object](delay time.Duration, matters func(T) bool) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	notice := func(q queue, versions ...client.Object) {
		for _, version := range versions {
			if object, ok := version.(T); ok && matters(object) {
				q.AddAfter(reconcile.Request{}, delay)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e watchevent.CreateEvent, q queue) { notice(q, e.Object) },
		UpdateFunc: func(_ context.Context, e watchevent.UpdateEvent, q queue) { notice(q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e watchevent.DeleteEvent, q queue) { notice(q, e.Object) },
	}
}

// OnUpdates keeps a watch's updates to those that matter. Objects that come or go always do.
func OnUpdates[T client.Object](matters func(before, after T) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e watchevent.UpdateEvent) bool { return matters(e.ObjectOld.(T), e.ObjectNew.(T)) }})
}
