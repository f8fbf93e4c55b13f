package reservation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/optimistic"
)

// claims are by name. They are the cache's own: do not change them.
type claims map[string]*karpv1.NodeClaim

func (r *Reconciler) reservedClaims(ctx context.Context) (claims, error) {
	var list karpv1.NodeClaimList
	if err := r.Client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing NodeClaims: %w", err)
	}
	reserved := claims{}
	for i := range list.Items {
		if claim := &list.Items[i]; lifecycle.WantsReservation(claim) {
			reserved[claim.Name] = claim
		}
	}
	return reserved, nil
}

// advance drops from reserved each claim whose reservation it ends.
func (r *Reconciler) advance(ctx context.Context, reserved claims) error {
	// Without a snapshot nothing is known of the pods, but the deadlines still hold.
	snapshot, unknown := r.Snapshot(ctx)
	if unknown != nil {
		snapshot = &model.Snapshot{}
	}
	s := survey(snapshot, reserved)
	progress := r.progress.since(s.nodes, r.Clock.Now())
	refusals, err := r.givePasses(ctx, s.wanted(r.Enabled))

	errs := []error{unknown, err}
	for _, name := range slices.Sorted(maps.Keys(reserved)) {
		claim := reserved[name]
		lift := lifecycle.Reservation{
			Claim: claim, Awaited: s.awaited(claim), Rivalled: s.rivalled(name), Progress: progress, Timeout: r.Timeout,
		}.NextLift(r.Clock.Now())
		switch obstacle := s.obstacle(claim.Name, r.Taints.For(claim)); {
		case !r.Enabled:
			lift = lifecycle.Lift{Now: true}
		case refusals[name] != nil:
			lift = lifecycle.Lift{Now: true, Early: "Tenon may not add the toleration to its pods: " + refusals[name].Error()}
		case obstacle != "":
			lift = lifecycle.Lift{Now: true, Early: obstacle}
		}
		if !lift.Now {
			continue
		}
		if s.onlyForMove(claim) {
			lift.Early = ""
		}
		if err := r.release(ctx, claim, lift.Early); err == nil {
			delete(reserved, name)
		} else if !apierrors.IsConflict(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// release fails if the claim has changed, since a move may have reserved it anew. The newer version brings another pass.
func (r *Reconciler) release(ctx context.Context, cached *karpv1.NodeClaim, early string) error {
	claim := cached.DeepCopy()
	delete(claim.Annotations, model.AnnotationReserved)
	delete(claim.Annotations, model.AnnotationReservedFor)
	if err := r.Client.Patch(ctx, claim, optimistic.Patch(cached)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("ending the reservation of NodeClaim %s: %w", cached.Name, err)
	}
	if early != "" {
		r.Log.Warn("ended a reservation early", "nodeclaim", cached.Name, "because", early)
		r.Recorder.Publish(cached, event.Event{Warning: true, Reason: "ReservationLifted", Message: "The node is open to all pods: " + early})
	}
	return nil
}
