// Package disruption removes nodes by choice: those that are empty or stuck, and,
// in moves that find their pods another place, those that have drifted or cost too much.
// It ends at the deletion of the claim, where package termination takes over.
//
// It runs two loops. ReconcileClaim follows one node's pods and keeps its
// claim's status. Reconcile looks at the whole cluster, and is the only writer
// of disruption records, so that no two choices can spend the same budget.
package disruption

import (
	"context"
	"errors"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/wake"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/metrics"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

// passInterval is the longest pause between passes. It bounds the delay after
// changes that wake nothing, such as a PDB's or the end of a budget's schedule.
const passInterval = 10 * time.Second

// Reconciler chooses nodes for removal and sees each choice through to its commit or roll-back.
type Reconciler struct {
	// Client reads from a cache with the indexes of package index.
	Client client.Client
	// Reader reads from the API server.
	Reader   client.Reader
	Provider cloud.Provider
	Clock    clock.Clock
	Recorder *event.Recorder
	Log      *slog.Logger
	Metrics  *metrics.Metrics
	// NeededClaims names the claims that pending or moving pods are waiting for. It costs a
	// planning pass, and never names a node that has the disrupted taint.
	NeededClaims func(context.Context) (sets.Set[string], error)
	Provisioner  Provisioner
	Policy       Policy

	activities activities
	survey     survey
	pace       wake.Pace
}

// Provisioner knows the cluster as planning does, and alone creates claims.
type Provisioner interface {
	View(context.Context) (state.View, error)
	Replace(ctx context.Context, nodes []plan.NewNode, planned state.View, lead, why string) (names []string, err error)
}

// Policy is what the flags say.
type Policy struct {
	Brakes               lifecycle.Brakes
	Plan                 plan.Options
	SpotToSpot           bool
	Reservations         bool
	StaticPools, Buffers bool
}

// Reconcile makes one pass over the cluster, whatever the request names.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if wait := r.pace.Wait(r.Clock.Now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	view, err := r.cachedView(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	r.pace.Began(r.Clock.Now(), len(view.claims), surveyInterval)
	p := &pass{Reconciler: r, view: view, wake: r.Clock.Now().Add(passInterval)}
	// 1. What is under way comes first: it may free budgets, or pods that a crash left released.
	p.resume(ctx)
	// 2. Stuck, surplus and empty nodes are chosen, and then the moves of drifted and wasteful ones.
	p.choose(ctx, r.newInquiry(ctx, view))
	// 3. Each record is taken as far as it can go, on answers that are newer than the records.
	p.settle(ctx, r.newInquiry(ctx, view))
	if err := errors.Join(p.errs...); err != nil {
		return reconcile.Result{}, err
	}
	return r.requeueAt(p.wake), nil
}

func (r *Reconciler) requeueAt(at time.Time) reconcile.Result {
	if at.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(at.Sub(r.Clock.Now()), time.Millisecond)}
}

// outdated reports whether a request failed only because its object had changed or gone.
func outdated(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// tell publishes an event on a claim and on its node, which may be nil.
func (r *Reconciler) tell(claim *karpv1.NodeClaim, node *corev1.Node, e event.Event) {
	r.Recorder.Publish(claim, e)
	if node != nil {
		r.Recorder.Publish(node, e)
	}
}
