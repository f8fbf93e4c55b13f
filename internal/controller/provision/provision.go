// Package provision buys nodes for pending pods, buffers and static pools. It gathers pods into batches,
// asks the planner, and is the one place that creates NodeClaims.
package provision

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/metrics"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

const (
	// recheckInterval is how often pods that still wait are planned again when nothing prompts it.
	recheckInterval = 10 * time.Second
	// syncInterval is how often the watches are asked whether they have caught up after a start.
	syncInterval = 100 * time.Millisecond
)

// Reconciler runs provisioning passes. It has a single work item.
type Reconciler struct {
	Client client.Client
	// Reader bypasses the cache.
	Reader   client.Reader
	Provider cloud.Provider
	Cluster  *state.Cluster
	Batch    *Batch
	// Reserve asks for new nodes to be kept for the pods that were planned there.
	Reserve  bool
	Options  plan.Options
	Clock    clock.PassiveClock
	Recorder *event.Recorder
	Log      *slog.Logger
	Metrics  *metrics.Metrics
	// NameSuffix returns the random part of a new claim's name.
	NameSuffix func() string
	// Writers is how many claims are created at once.
	Writers int

	// synced is set once the watches have started, and reports whether they have delivered their first lists.
	synced atomic.Pointer[func() bool]
	// committing makes one step of checking the limits and counting new claims against them.
	committing  sync.Mutex
	nominations flowcontrol.PassiveRateLimiter
}

// Reconcile runs one pass, if the batch is due.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if !r.HasSynced() {
		return reconcile.Result{RequeueAfter: syncInterval}, nil
	}
	if wait := r.Batch.Close(r.Clock.Now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}

	// 1. Finish the writes whose outcome an earlier pass did not learn.
	unsettled := r.settleAssumptions(ctx)

	// 2. Plan on a snapshot.
	catalogs, err := r.catalogs(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	start, view := r.Clock.Now(), r.Cluster.Snapshot(catalogs)
	decided := plan.Fleet(view.Snapshot, r.Options)
	r.Metrics.Planned(r.Clock.Since(start), len(view.Pending), len(decided.Unschedulable))

	// 3. Check the plan against newer state, and write what still holds.
	launches, unwritten := r.commit(ctx, decided, view, catalogs)

	// 4. Tell each pod what it is waiting for.
	r.announce(decided, launches, view)
	r.warnWhileWaiting(ctx, decided.Existing, view)

	if err := errors.Join(unsettled, unwritten); err != nil {
		return reconcile.Result{}, err
	}
	if len(view.Pending)+len(view.Buffered)+len(view.Static)+len(view.Paused)+len(r.Cluster.Assumptions()) == 0 {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: recheckInterval}, nil
}

// View returns the cluster as a pass would see it now.
func (r *Reconciler) View(ctx context.Context) (state.View, error) {
	if !r.HasSynced() {
		return state.View{}, state.ErrNotSynced
	}
	catalogs, err := r.catalogs(ctx)
	if err != nil {
		return state.View{}, err
	}
	return r.Cluster.Snapshot(catalogs), nil
}

// Snapshot is View without the pools' objects.
func (r *Reconciler) Snapshot(ctx context.Context) (*model.Snapshot, error) {
	view, err := r.View(ctx)
	return view.Snapshot, err
}

// NeededClaims names the claims whose nodes pending or moving pods are waiting for, or that hold a buffer.
func (r *Reconciler) NeededClaims(ctx context.Context) (sets.Set[string], error) {
	snapshot, err := r.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	needed := sets.New[string]()
	for _, assignment := range plan.Seats(snapshot, r.Options) {
		if claim := assignment.Node.Claim; claim != "" {
			needed.Insert(claim)
		}
	}
	return needed, nil
}

// catalogs fails as a whole on an unknown error: a plan without one pool would
// send its pods to another that the user ranked lower.
func (r *Reconciler) catalogs(ctx context.Context) (state.Catalogs, error) {
	catalogs := state.Catalogs{}
	for _, class := range r.Cluster.Classes() {
		if !cloud.Serves(r.Provider, class) {
			continue
		}
		types, err := r.Provider.Catalog(ctx, class)
		if errors.Is(err, cloud.ErrClassNotReady) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("listing the instance types of %s %s: %w", class.Kind, class.Name, err)
		}
		catalogs[class] = types
	}
	return catalogs, nil
}
