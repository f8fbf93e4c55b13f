// Package reservation makes a plan land. Registration taints a reserved claim's
// node; this controller gives the pods that are planned there the toleration,
// and lifts the taint once they are bound. kube-scheduler still runs every
// filter and does the binding.
//
// The claim's annotation is the intent, and the taint follows it: a lift
// removes the annotation first, and any later pass mends the taint.
package reservation

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tenon.sh/tenon/internal/controller/wake"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/state"
	"tenon.sh/tenon/internal/taint"
)

// recheck is the longest pause while any node is reserved. The cluster's state
// hears of an event by another way than this controller, and may be a moment behind.
const recheck = time.Second

// Reconciler looks after all reservations in one pass; it has a single work item.
type Reconciler struct {
	// Client reads from a cache; Reader bypasses it.
	Client   client.Client
	Reader   client.Reader
	Clock    clock.PassiveClock
	Recorder *event.Recorder
	Log      *slog.Logger
	Cluster  *state.Cluster
	Snapshot func(context.Context) (*model.Snapshot, error)
	Taints   taint.Policy
	// Enabled is false under --reservations=false, which lifts any that are left.
	Enabled bool
	// Timeout is the longest that a registered node stays reserved. Zero means the default.
	Timeout time.Duration
	// Writers is how many pods are patched at once.
	Writers int

	progress progress
	pace     wake.Pace
}

// Reconcile makes one pass.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if wait := r.pace.Wait(r.Clock.Now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	reserved, err := r.reservedClaims(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	r.pace.Began(r.Clock.Now(), len(reserved), 2*recheck)
	var errs []error
	if len(reserved) > 0 {
		// 1. Give out passes, and end the reservations that are done.
		if err := r.advance(ctx, reserved); !errors.Is(err, state.ErrNotSynced) {
			errs = append(errs, err)
		}
	}
	// 2. Make each node's taint agree with its claim.
	if err := errors.Join(append(errs, r.alignTaints(ctx, reserved))...); err != nil || len(reserved) == 0 {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: recheck}, nil
}
