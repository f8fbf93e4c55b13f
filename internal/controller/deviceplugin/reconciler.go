// Package deviceplugin keeps NVIDIA's device plugin able to run on every GPU
// node, by owning its DaemonSet or by adding tolerations to someone else's.
package deviceplugin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/optimistic"
)

const (
	// recheckInterval catches catalogs that change with no event, and renews warnings before they expire.
	recheckInterval = 5 * time.Minute
	// conflictDelay lets the other writer finish.
	conflictDelay = 200 * time.Millisecond
)

// Reconciler looks after the plugin's DaemonSets. It has a single work item.
type Reconciler struct {
	Client client.Client
	// Reader bypasses the cache.
	Reader   client.Reader
	Provider cloud.Provider
	Recorder *event.Recorder
	Log      *slog.Logger
	Options  Options
	// Reservations lets the managed plugin onto reserved nodes, which could otherwise not be reserved.
	Reservations bool

	// logged holds the last pass's warnings, so that one that lasts is logged once.
	logged sets.Set[string]
}

// Reconcile brings the DaemonSets in line with the pools and the GPU nodes.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if !r.Options.Mode.writes() {
		return reconcile.Result{}, nil
	}
	seen, err := r.read(ctx, r.Client)
	if err != nil {
		return reconcile.Result{}, err
	}
	decided := decide(seen, r.Options, r.Reservations)
	if len(decided.changes) > 0 {
		// A write restarts the plugin everywhere, so it must not rest on a cache that has yet to show a new claim.
		if seen, err = r.read(ctx, r.Reader); err != nil {
			return reconcile.Result{}, err
		}
		decided = decide(seen, r.Options, r.Reservations)
	}
	r.warn(decided.warnings)

	errs, again := seen.unread, recheckInterval
	for _, c := range decided.changes {
		switch err := r.write(ctx, c); {
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			again = conflictDelay
		case apierrors.IsForbidden(err):
			errs = append(errs, fmt.Errorf("%w; --nvidia-device-plugin=%s needs the rights in deploy/rbac-device-plugin.yaml", err, r.Options.Mode))
		case err != nil:
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (r *Reconciler) write(ctx context.Context, c change) error {
	var set *appsv1.DaemonSet
	var done string
	var err error
	switch {
	case c.from == nil:
		set, done = c.to, "created"
		err = r.Client.Create(ctx, set)
	case c.to == nil:
		set, done = c.from, "deleted"
		err = client.IgnoreNotFound(r.Client.Delete(ctx, set, client.Preconditions{UID: &set.UID, ResourceVersion: &set.ResourceVersion}))
	default:
		set, done = c.to, "updated"
		err = r.Client.Patch(ctx, set, optimistic.Patch(c.from))
	}
	if err != nil {
		return fmt.Errorf("writing DaemonSet %s: %w", nameOf(set), err)
	}
	r.Log.Info(done+" the NVIDIA device plugin", "daemonset", nameOf(set), "tolerations", set.Spec.Template.Spec.Tolerations)
	return nil
}

func (r *Reconciler) warn(warnings []warning) {
	logged := sets.New[string]()
	for _, w := range warnings {
		r.Recorder.Publish(w.about, event.Event{Warning: true, Reason: w.reason, Message: w.message, Quiet: 30 * time.Minute})
		logged.Insert(w.message)
		if !r.logged.Has(w.message) {
			r.Log.Warn(w.message, "daemonset", nameOf(w.about))
		}
	}
	r.logged = logged
}

func nameOf(set *appsv1.DaemonSet) string { return client.ObjectKeyFromObject(set).String() }
