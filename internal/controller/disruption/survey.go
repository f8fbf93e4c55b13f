package disruption

import (
	"context"
	"fmt"
	"slices"
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

const (
	// surveyInterval is the least pause between searches for moves.
	surveyInterval = 3 * time.Second
	// An idle cluster of over 150 nodes waits longer.
	idlePausePerNode, longestIdlePause = 20 * time.Millisecond, 15 * time.Second
	// A search waits for nodes that settle within gatherAhead, since more nodes pack better, but no longer than gatherAtMost.
	gatherAhead, gatherAtMost = 15 * time.Second, time.Minute
	// resurvey is how often an unchanged cluster is searched, for the sake of prices.
	resurvey = 5 * time.Minute
)

// survey is what is remembered of the last search. A restart only brings the next one forward.
type survey struct {
	next, gathering time.Time
	// fruitless is the input of the last search, if that found nothing.
	fruitless []any
	expires   time.Time
	// unchanged means that only time has passed since the last search.
	unchanged bool
}

// beginMoves searches for moves if it is time to, and returns the claims of those that it began.
func (r *Reconciler) beginMoves(ctx context.Context, view *view, ask *inquiry) (begun []*karpv1.NodeClaim, wake time.Time, err error) {
	now, s := r.Clock.Now(), &r.survey
	if now.Before(s.next) {
		return nil, s.next, nil
	}
	found, err := r.findCandidates(ctx, view, ask)
	defer func() {
		idle := err == nil && len(found.outdated)+len(begun) == 0
		s.next = r.Clock.Now().Add(pauseAfter(r.Clock.Since(now), len(view.claims), idle))
	}()
	if err != nil {
		return nil, time.Time{}, err
	}
	r.Metrics.Eligible(drifted, len(found.due))
	r.Metrics.Eligible(underutilized, len(found.optional))
	if s.waitsFor(found, now) {
		found.optional = nil
	}
	found.optional = withoutLandingPools(found.optional, view, now)
	removals := plan.Removals{SpotToSpot: r.Policy.SpotToSpot, Pools: r.termsFor(view, &found)}
	if len(found.due)+len(found.optional) == 0 {
		return nil, found.next, nil
	}
	cluster, err := r.Provisioner.View(ctx)
	if err != nil {
		return nil, time.Time{}, err
	}
	fillIn(&removals, cluster.Snapshot, found)
	removals.Optional = withoutAwaitedPools(removals.Optional, cluster.Snapshot)
	if !pace(&removals, cluster.Snapshot, view, now) || s.repeats(cluster, removals, view, now) {
		return nil, found.next, nil
	}

	decided := plan.Disrupt(cluster.Snapshot, removals, r.Policy.Plan)
	r.Metrics.Searched(r.Clock.Since(now), len(removals.Due), len(removals.Optional))
	if !s.unchanged || len(removals.Due) > 0 { // A cluster at rest gets no writes, not even of events.
		r.explain(view, decided.Kept, removals.Due)
	}
	if len(decided.Moves) == 0 {
		return nil, found.next, nil
	}
	s.fruitless = nil
	begun, err = r.begin(ctx, view, cluster, decided.Moves)
	return begun, found.next, err
}

// pauseAfter leaves most of the time to other work. Merely finding the candidates costs as much as the cluster has
// pods, so a large one is searched less often while no node is due and no move is found.
func pauseAfter(took time.Duration, nodes int, idle bool) time.Duration {
	pause := max(surveyInterval, 4*took)
	if idle {
		pause = max(pause, min(time.Duration(nodes)*idlePausePerNode, longestIdlePause))
	}
	return pause
}

func (s *survey) waitsFor(found candidates, now time.Time) bool {
	if len(found.optional) > 0 && !found.next.IsZero() && found.next.Sub(now) < gatherAhead {
		if s.gathering.IsZero() {
			s.gathering = now
		}
		if now.Sub(s.gathering) < gatherAtMost {
			return true
		}
	}
	s.gathering = time.Time{}
	return false
}

// repeats reports whether the search would be the last one over again. A node's record is a new one whenever anything on it has changed.
func (s *survey) repeats(snapshot state.View, removals plan.Removals, view *view, now time.Time) bool {
	overlays := ""
	for _, o := range snapshot.Overlays {
		overlays += fmt.Sprintln(o.UID, o.Generation)
	}
	input := []any{len(snapshot.Pending), len(snapshot.Buffered), len(snapshot.Pools), len(snapshot.Static), overlays, len(snapshot.DaemonSets), removals.MaxEvictions, removals.MaxDueEvictions}
	for _, pool := range view.pools {
		input = append(input, pool.Generation, removals.Pools[pool.Name])
	}
	for _, nodes := range [][]*model.Node{slices.SortedFunc(slices.Values(snapshot.Nodes), model.CompareNodes), removals.Due, removals.Optional, removals.Unsettled} {
		for _, node := range nodes {
			input = append(input, node)
		}
		input = append(input, nil)
	}
	s.unchanged = slices.Equal(input, s.fruitless)
	if s.unchanged && now.Before(s.expires) {
		return true
	}
	s.fruitless, s.expires = input, now.Add(resurvey)
	if len(removals.Due) > 0 { // A sold-out offering may be back soon.
		s.expires = now.Add(resurvey / 10)
	}
	return false
}

// termsFor reads each pool's budgets, and drops the candidates that they or the brakes keep.
func (r *Reconciler) termsFor(view *view, found *candidates) map[string]plan.PoolTerms {
	terms := map[string]plan.PoolTerms{}
	for _, pool := range view.pools {
		census := view.census(view.claimsByPool[pool.Name])
		budget := func(reason karpv1.DisruptionReason, list *[]*karpv1.NodeClaim) int {
			own := func(claim *karpv1.NodeClaim) bool { return claim.Labels[karpv1.LabelNodePool] == pool.Name }
			if !slices.ContainsFunc(*list, own) {
				return 0
			}
			left, why := r.budgetLeft(pool, reason, census), view.holds.used
			if left > 0 && why == "" {
				return left
			}
			if why == "" {
				why = lifecycle.SpentBudget(pool, reason, census, r.Clock.Now())
			}
			r.Recorder.Publish(pool, event.Event{Reason: "DisruptionBlocked", Quiet: budgetQuiet, Message: "No node goes as " + string(reason) + ", because " + why})
			*list = slices.DeleteFunc(*list, own)
			return 0
		}
		payback, _ := lifecycle.PaybackOf(pool) // Package nodepool tells of a bad value.
		terms[pool.Name] = plan.PoolTerms{
			DueBudget: budget(drifted, &found.due), OptionalBudget: budget(underutilized, &found.optional),
			Payback: payback, Balanced: pool.Spec.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyBalanced, Static: pool.Spec.Replicas != nil,
		}
	}
	return terms
}

// fillIn turns claims into the snapshot's nodes.
func fillIn(removals *plan.Removals, snapshot *model.Snapshot, found candidates) {
	removals.Ties = map[*model.Node][]string{}
	byClaim := map[string]*model.Node{}
	for _, node := range snapshot.Nodes {
		byClaim[node.Claim], removals.Ties[node] = node, found.ties[node.Claim]
	}
	nodesOf := func(claims []*karpv1.NodeClaim) (nodes []*model.Node) {
		for _, claim := range claims {
			if node := byClaim[claim.Name]; node != nil && !node.Leaving {
				nodes = append(nodes, node)
			}
		}
		return nodes
	}
	removals.Due, removals.Optional = nodesOf(found.due), nodesOf(found.optional)
	removals.Unsettled, removals.Outdated = nodesOf(found.unsettled), nodesOf(found.outdated)
}

func (r *Reconciler) explain(view *view, kept map[*model.Node]string, due []*model.Node) {
	why, blocked := map[string]string{}, map[string]bool{}
	for node, text := range kept {
		why[node.Claim], blocked[node.Claim] = text, slices.Contains(due, node)
	}
	for _, claim := range view.claims {
		if text, ok := why[claim.Name]; ok {
			e := event.Event{Reason: "Unconsolidatable", Quiet: budgetQuiet, Message: "The node stays, because " + text}
			if blocked[claim.Name] {
				e.Reason = "DisruptionBlocked"
			}
			r.tell(claim, view.nodeOf(claim), e)
		}
	}
}
