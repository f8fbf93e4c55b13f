package provision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

// watchPatience is how long a claim may go unseen before the API server is asked.
// A watch that lists again skips a claim that came and went meanwhile, and one
// that could not be stored for so long may no longer be wanted.
const watchPatience = 90 * time.Second // longer than the API server works on a request

// launch is a planned node and the claim that asks for it.
type launch struct {
	node  *plan.NewNode
	claim *karpv1.NodeClaim
}

// commit creates a claim for each new node that is still wanted and allowed, and returns those that were stored.
func (r *Reconciler) commit(ctx context.Context, decided *plan.Plan, planned state.View, catalogs state.Catalogs) ([]launch, error) {
	if len(decided.NewNodes) == 0 {
		return nil, nil
	}
	reserve := r.Reserve && decided.NeedsReservations(planned.Snapshot)
	afterMove := slices.ContainsFunc(planned.Nodes, func(node *model.Node) bool { return node.Consolidating && node.Draining })
	r.committing.Lock()
	now := r.Cluster.Snapshot(catalogs)
	launches := r.assume(stillValid(stillWanted(decided.NewNodes, now), planned, now), planned, func(l launch) {
		if reserve && !l.node.Static && r.reservable(l.node, planned) {
			l.claim.Annotations[model.AnnotationReserved] = "true"
		}
		if afterMove {
			l.claim.Annotations[lifecycle.AnnotationAfterMove] = "true"
		}
	})
	r.committing.Unlock()
	return r.createAll(ctx, launches, planned)
}

// Replace creates the claims of a move and returns their names. It creates none unless the pools and their limits allow all.
func (r *Reconciler) Replace(ctx context.Context, nodes []plan.NewNode, planned state.View, lead, why string) (names []string, err error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	catalogs, err := r.catalogs(ctx)
	if err != nil {
		return nil, err
	}
	var launches []launch
	r.committing.Lock()
	now := r.Cluster.Snapshot(catalogs)
	// The successors of another move's pods would take the room before this move can steer its own there.
	contested := r.Reserve && slices.ContainsFunc(now.Nodes, func(node *model.Node) bool { return node.Move != "" && node.Move != lead })
	if valid := stillValid(nodes, planned, now); len(valid) == len(nodes) {
		launches = r.assume(valid, planned, func(l launch) {
			l.claim.Annotations[lifecycle.AnnotationReplaces] = why
			if contested && r.reservable(l.node, planned) {
				lifecycle.ReserveForMove(l.claim, lead, r.Clock.Now())
			}
		})
	}
	r.committing.Unlock()
	if len(launches) == 0 {
		return nil, errors.New("a pool has changed or reached its limits")
	}
	launches, err = r.createAll(ctx, launches, planned)
	for _, l := range launches {
		names = append(names, l.claim.Name)
		r.Recorder.Publish(l.claim, event.Event{Reason: "DisruptionLaunching", Message: "Launching a replacement: " + why})
	}
	return names, err
}

// assume names a claim for each node and counts it, so that no later pass buys it again, whenever the watch shows it.
func (r *Reconciler) assume(nodes []*plan.NewNode, planned state.View, annotate func(launch)) []launch {
	launches := make([]launch, len(nodes))
	for i, node := range nodes {
		claim := claimFor(planned.NodePools[node.Pool.Name], node)
		launches[i] = launch{node, claim}
		annotate(launches[i])
		for named := false; !named; named = r.Cluster.Assume(claim, r.Clock.Now()) {
			claim.Name = nameFrom(claim.GenerateName, r.NameSuffix())
		}
	}
	return launches
}

func (r *Reconciler) createAll(ctx context.Context, launches []launch, planned state.View) ([]launch, error) {
	for _, l := range launches {
		r.warnBeforeLaunch(ctx, l.node, planned.NodePools[l.node.Pool.Name])
	}
	errs := make([]error, len(launches))
	workqueue.ParallelizeUntil(ctx, max(r.Writers, 1), len(launches), func(i int) {
		// Only a first try's refusal proves that there is no claim. A retry's says nothing of the try before.
		if errs[i] = r.create(ctx, launches[i].claim); isRefusal(errs[i]) {
			r.Cluster.Withdraw(launches[i].claim.Name)
		}
	})
	var stored []launch
	for i, l := range launches {
		if errs[i] == nil {
			stored = append(stored, l)
			r.Log.Info("created nodeclaim", "nodeclaim", l.claim.Name, "nodepool", l.node.Pool.Name, "pods", len(l.node.Pods),
				"instance-type", l.node.Type.Name, "hourly-price", l.node.Offering.Price.Dollars())
		}
	}
	return stored, errors.Join(errs...)
}

// stillWanted drops the nodes whose pods no longer wait.
func stillWanted(nodes []plan.NewNode, now state.View) []plan.NewNode {
	waiting := sets.New[types.UID]()
	for _, pod := range slices.Concat(now.Pending, now.Buffered) {
		waiting.Insert(pod.UID)
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node plan.NewNode) bool {
		return !node.Static && !slices.ContainsFunc(node.Pods, func(pod *model.Pod) bool { return waiting.Has(pod.UID) })
	})
}

// stillValid drops the nodes whose pool has changed, or that a limit no longer allows.
func stillValid(nodes []plan.NewNode, planned, now state.View) []*plan.NewNode {
	headroom := fit.HeadroomOf(now.Pools, now.Nodes)
	for _, pool := range now.Static {
		headroom[pool.Name] = model.Resources{model.ResourceNodes: int64(plan.StaticHeadroom(now.Snapshot, pool))}
	}
	var valid []*plan.NewNode
	for i := range nodes {
		node := &nodes[i]
		before, after := planned.NodePools[node.Pool.Name], now.NodePools[node.Pool.Name]
		if after == nil || after.UID != before.UID || after.Generation != before.Generation {
			continue
		}
		if _, exceeded := headroom.Exceeded(node.Pool.Name, node.Ceiling); !exceeded {
			headroom.Charge(node.Pool.Name, node.Ceiling, 1)
			valid = append(valid, node)
		}
	}
	return valid
}

// create stores an assumed claim. If the outcome is unknown the assumption
// stays, for the next passes to settle.
func (r *Reconciler) create(ctx context.Context, claim *karpv1.NodeClaim) error {
	err := r.Client.Create(ctx, claim.DeepCopy())
	if err == nil || apierrors.IsAlreadyExists(err) {
		r.Cluster.Confirm(claim.Name, r.Clock.Now())
		return nil
	}
	return fmt.Errorf("creating NodeClaim %s: %w", claim.Name, err)
}

func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

func (r *Reconciler) settleAssumptions(ctx context.Context) error {
	var errs []error
	for _, assumed := range r.Cluster.Assumptions() {
		switch {
		case r.Clock.Since(assumed.Since) > watchPatience:
			errs = append(errs, r.lookUp(ctx, assumed.Claim.Name))
		// A move whose replacement failed is rolled back, so a retry would buy a node for nothing.
		case !assumed.Confirmed && assumed.Claim.Annotations[lifecycle.AnnotationReplaces] == "":
			errs = append(errs, r.create(ctx, assumed.Claim))
		}
	}
	return errors.Join(errs...)
}

func (r *Reconciler) lookUp(ctx context.Context, name string) error {
	switch err := r.Reader.Get(ctx, client.ObjectKey{Name: name}, &karpv1.NodeClaim{}); {
	case err == nil:
		r.Cluster.Confirm(name, r.Clock.Now())
	case apierrors.IsNotFound(err):
		r.Cluster.Withdraw(name)
	default:
		return fmt.Errorf("reading NodeClaim %s: %w", name, err)
	}
	return nil
}

// reservable says on the pool what keeps a node from being reserved, if that is something to mend.
func (r *Reconciler) reservable(node *plan.NewNode, view state.View) bool {
	if obstacle := node.ReservationObstacle(view.DaemonSets); obstacle != "" {
		r.Recorder.Publish(view.NodePools[node.Pool.Name], event.Event{Warning: true, Reason: "ReservationSkipped", Message: obstacle, Quiet: time.Hour})
		return false
	}
	return plan.Reservable(node.Pods)
}
