package disruption

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/phrase"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

// ledger is the pools and claims as the API server has them. The cache may lack
// our latest records and deletions, so budgets are spent from this.
type ledger struct {
	pools  map[string]*karpv1.NodePool
	claims map[string]*karpv1.NodeClaim
}

func (r *Reconciler) readLedger(ctx context.Context) (ledger, error) {
	var pools karpv1.NodePoolList
	var claims karpv1.NodeClaimList
	if err := errors.Join(r.Reader.List(ctx, &pools), r.Reader.List(ctx, &claims)); err != nil {
		return ledger{}, fmt.Errorf("listing pools and claims: %w", err)
	}
	l := ledger{map[string]*karpv1.NodePool{}, map[string]*karpv1.NodeClaim{}}
	for _, pool := range byName(pools.Items) {
		l.pools[pool.Name] = pool
	}
	for _, claim := range byName(claims.Items) {
		l.claims[claim.Name] = claim
	}
	return l, nil
}

// knownTo reports whether a snapshot has every claim, and knows which are leaving. Else it offers room that is spoken for.
func (l ledger) knownTo(snapshot *model.Snapshot) bool {
	seen := 0
	for _, node := range snapshot.Nodes {
		if claim := l.claims[node.Claim]; claim != nil {
			seen++
			if !node.Leaving && (lifecycle.HasDisruptionRecord(claim) || claim.DeletionTimestamp != nil) {
				return false
			}
		}
	}
	return seen == len(l.claims)
}

// begin starts the moves in turn. Each may count on the ones before, so it stops at the first that cannot start.
func (r *Reconciler) begin(ctx context.Context, view *view, cluster state.View, moves []plan.Move) (begun []*karpv1.NodeClaim, err error) {
	l, err := r.readLedger(ctx)
	if err != nil || !l.knownTo(cluster.Snapshot) {
		return nil, err
	}
	expected := map[*model.Node][]*model.Pod{}
	for i := range moves {
		move := &moves[i]
		members, allowed := r.admitMembers(view, l, move)
		if !allowed {
			break
		}
		if err := r.start(ctx, cluster, move, members); err != nil {
			return begun, fmt.Errorf("beginning to move NodeClaim %s: %w", members[0].Name, err)
		}
		begun = append(begun, members...)
		r.announce(view, move, members, l)
		for _, assignment := range move.Existing {
			expected[assignment.Node] = append(expected[assignment.Node], assignment.Pods...)
			assignment.Pods = expected[assignment.Node]
			if err := r.expect(ctx, l.claims[assignment.Node.Claim], assignment, ""); err != nil {
				return begun, err
			}
		}
	}
	return begun, nil
}

func (r *Reconciler) announce(view *view, move *plan.Move, members []*karpv1.NodeClaim, l ledger) {
	if move.Reason != underutilized {
		return
	}
	message := fmt.Sprintf("The node is in a move that replaces %s with %d, and saves $%.4f an hour", phrase.Count(len(members), "node"), len(move.NewNodes), move.Saving.Dollars())
	for _, claim := range members {
		r.tell(claim, view.nodeOf(claim), event.Event{Reason: "ConsolidationCandidate", Message: message})
		if l.pools[claim.Labels[karpv1.LabelNodePool]].Spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyBalanced {
			r.tell(claim, view.nodeOf(claim), event.Event{Reason: "ConsolidationApproved", Message: "The saving is worth the evictions under the policy Balanced"})
		}
	}
}

// admitMembers checks a move against the ledger's claims and budgets.
func (r *Reconciler) admitMembers(view *view, l ledger, move *plan.Move) (members []*karpv1.NodeClaim, allowed bool) {
	wanted := map[string]int{}
	for _, node := range move.Remove {
		claim := l.claims[node.Claim]
		if claim == nil || !standing(claim, view.nodeOf(claim)) || r.lapsed(l.pools[node.Pool], claim, move.Reason) != "" {
			return nil, false
		}
		members = append(members, claim)
		wanted[node.Pool]++
	}
	for pool, nodes := range wanted {
		claims := slices.DeleteFunc(slices.Collect(maps.Values(l.claims)), func(c *karpv1.NodeClaim) bool { return c.Labels[karpv1.LabelNodePool] != pool })
		if allowance, _ := lifecycle.PoolAllowance(l.pools[pool], move.Reason, view.census(claims), r.Clock.Now()); allowance.Left < nodes {
			return nil, false
		}
	}
	return members, true
}

// lapsed says why the reason for removing a claim's node no longer holds, or returns "".
func (r *Reconciler) lapsed(pool *karpv1.NodePool, claim *karpv1.NodeClaim, reason karpv1.DisruptionReason) string {
	if pool == nil {
		return "its pool is gone"
	}
	if at, due := lifecycle.DueAt(claim); reason == drifted && (!due || r.Clock.Now().Before(at)) {
		return "the node is no longer drifted"
	}
	if _, settles := pool.Spec.Disruption.ConsolidateAfter.Value(); reason == underutilized &&
		(!settles || pool.Spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty) {
		return "its pool no longer consolidates"
	}
	return ""
}

// start writes the records, the lead's first, and creates the replacements. A move that is cut short here is rolled back.
func (r *Reconciler) start(ctx context.Context, cluster state.View, move *plan.Move, members []*karpv1.NodeClaim) error {
	lead := members[0]
	record := lifecycle.NewDisruptionRecord(move.Reason, r.Clock.Now())
	record.Move = &lifecycle.MoveRecord{Lead: lead.Name, Stage: lifecycle.MoveRecording, HourlySaving: move.Saving.Dollars()}
	for _, claim := range members {
		record.Move.Members = append(record.Move.Members, claim.Name)
	}
	own, why := record, string(move.Reason)
	for _, claim := range members {
		if err := r.writeRecord(ctx, claim, own); err != nil {
			return err
		}
		own.Move = &lifecycle.MoveRecord{Lead: lead.Name}
		if drift := lifecycle.ClaimConditions(claim).Get(karpv1.ConditionDrifted); drift != nil && why != lifecycle.ReasonDaemonSetStarved {
			why = drift.Reason
		}
	}
	var err error
	if record.Move.Replacements, err = r.Provisioner.Replace(ctx, move.NewNodes, cluster, lead.Name, why); err != nil {
		return err
	}
	r.Log.Info("moving pods", "reason", move.Reason, "nodeclaims", record.Move.Members, "replacements", record.Move.Replacements,
		"pods", move.Evictions, "hourly-saving", move.Saving.Dollars())
	return r.noteLaunched(ctx, lead, record)
}

// noteLaunched does not check for a conflict. Only this loop writes records, so a write to the claim's status meanwhile need not cost the move.
func (r *Reconciler) noteLaunched(ctx context.Context, lead *karpv1.NodeClaim, record lifecycle.DisruptionRecord) error {
	before := lead.DeepCopy()
	if err := record.AtStage(lifecycle.MoveLaunched, r.Clock.Now()).WriteTo(lead); err != nil {
		return err
	}
	return r.Client.Patch(ctx, lead, client.MergeFrom(before))
}
