package disruption

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/optimistic"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/taint"
)

// steer reserves the nodes that the pods are to land on, and those that they must keep off.
// An evicted pod's successor would otherwise bind at once, wherever there is room.
func (r *Reconciler) steer(ctx context.Context, view *view, move lifecycle.Move, landing plan.Landing) error {
	if !r.Policy.Reservations {
		landing = plan.Landing{}
	}
	for _, node := range landing.Fence {
		if err := r.fence(ctx, view.claimNamed(node.Claim), move.Lead); err != nil {
			return err
		}
	}
	for _, assignment := range landing.Reserve {
		if err := r.expect(ctx, view.claimNamed(assignment.Node.Claim), assignment, move.Lead); err != nil {
			return err
		}
	}
	lead, record, _ := move.Leader()
	return r.writeRecord(ctx, lead.Claim, record.AtStage(lifecycle.MoveSteered, r.Clock.Now()))
}

// fence reserves the node of a claim, which may be nil, while a move lasts. It fails if the claim has changed:
// the move that counts on the node may just have reserved it, for longer.
func (r *Reconciler) fence(ctx context.Context, known *karpv1.NodeClaim, lead string) error {
	if known == nil || lifecycle.WantsReservation(known) {
		return nil
	}
	claim := known.DeepCopy()
	lifecycle.ReserveForMove(claim, lead, r.Clock.Now())
	return client.IgnoreNotFound(r.Client.Patch(ctx, claim, optimistic.Patch(known)))
}

// expect notes on a claim, which may be nil, which pods are to join its node. With a lead, it reserves the node for that move.
func (r *Reconciler) expect(ctx context.Context, known *karpv1.NodeClaim, assignment plan.Assignment, lead string) error {
	if known == nil {
		return nil
	}
	claim, planned := known.DeepCopy(), assignment.Record()
	// Another move may expect more.
	for shape, pods := range assignment.Node.Planned {
		if lead != "" {
			planned[shape] = max(planned[shape], pods)
		}
	}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, model.AnnotationPlannedPods, planned.String())
	if lead != "" {
		lifecycle.ReserveForMove(claim, lead, r.Clock.Now())
	}
	return client.IgnoreNotFound(r.Client.Patch(ctx, claim, client.MergeFrom(known)))
}

// steered reports whether every node that a move has reserved has its taint.
func (v *view) steered(lead string) bool {
	return !slices.ContainsFunc(v.claims, func(claim *karpv1.NodeClaim) bool {
		own, _ := lifecycle.ReservedFor(claim)
		return own == lead && v.nodeOf(claim) != nil && !taint.IsReserved(v.nodeOf(claim).Spec.Taints)
	})
}
