package disruption

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

const underutilized, drifted = karpv1.DisruptionReasonUnderutilized, karpv1.DisruptionReasonDrifted

// candidates are the claims that may be in a move, or must be kept out of one, as far as the cache can tell.
type candidates struct {
	// due has the empty ones first, then those that have been due longest.
	due, optional []*karpv1.NodeClaim
	// unsettled have seen a pod come or go lately. outdated are due, whether or not they may go.
	unsettled, outdated []*karpv1.NodeClaim
	// next is when the first of the unsettled ones becomes optional.
	next time.Time
}

func (r *Reconciler) findCandidates(ctx context.Context, view *view) (found candidates, err error) {
	now, pdbs, empty := r.Clock.Now(), lazyPDBs(ctx, r.Client), map[*karpv1.NodeClaim]int{}
	for _, pool := range view.pools {
		for _, claim := range view.claimsByPool[pool.Name] {
			node := view.nodeOf(claim)
			dueAt, due := lifecycle.DueAt(claim)
			if due = due && !now.Before(dueAt); due {
				found.outdated = append(found.outdated, claim)
			}
			if !standing(claim, node) || pool.Spec.Replicas != nil {
				continue
			}
			pods, activity, err := r.observePods(ctx, claim)
			if err != nil {
				return found, err
			}
			settlesAt, settles := lifecycle.RemovableAt(pool, claim, activity.LastEvent)
			repacked := settles && activity.Occupied && pool.Spec.Disruption.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmpty
			if settles && now.Before(settlesAt) {
				if found.unsettled = append(found.unsettled, claim); repacked {
					found.next = lifecycle.Earliest(found.next, settlesAt)
				}
				repacked = false
			}
			reason, list := underutilized, &found.optional
			if due {
				reason, list = drifted, &found.due
			} else if !repacked {
				continue
			}
			why, err := r.keeps(ctx, pool, lifecycle.Member{Claim: claim, Node: node}, pods, reason, pdbs)
			if err != nil {
				return found, err
			}
			if why != "" {
				r.tell(claim, node, event.Event{Reason: "DisruptionBlocked", Quiet: budgetQuiet, Message: "The node stays, because " + why})
				continue
			}
			if *list = append(*list, claim); !activity.Occupied {
				empty[claim] = 1
			}
		}
	}
	slices.SortStableFunc(found.due, func(a, b *karpv1.NodeClaim) int {
		if empty[a] != empty[b] {
			return empty[b] - empty[a]
		}
		x, _ := lifecycle.DueAt(a)
		y, _ := lifecycle.DueAt(b)
		return x.Compare(y)
	})
	return found, nil
}

// standing reports whether a claim's node is initialized and not on its way out.
func standing(claim *karpv1.NodeClaim, node *corev1.Node) bool {
	return node != nil && claim.Status.NodeName != "" && lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionInitialized) && !lifecycle.IsStuck(claim) &&
		!lifecycle.BeingDeleted(claim, node) && !lifecycle.HasDisruptionRecord(claim) && !taint.IsLeaving(node.Spec.Taints)
}

// keeps says why no move may begin with a node, or returns "".
func (r *Reconciler) keeps(ctx context.Context, pool *karpv1.NodePool, m lifecycle.Member, pods []corev1.Pod, reason karpv1.DisruptionReason, pdbs pdbSource) (string, error) {
	switch now := r.Clock.Now(); {
	case now.Before(lifecycle.MoveBackoffOf(m.Claim).Until):
		return "its last move was rolled back a short while ago", nil
	case reason == drifted && lifecycle.DriftHalted(pool):
		return "drift is halted in NodePool " + pool.Name + ", whose new nodes keep failing", nil
	case reason == underutilized && now.Before(lifecycle.RestsUntil(m.Claim)):
		return "pods needed it just after a recent move", nil
	}
	blocker, err := r.moveBlocker(ctx, pool, m, pods, reason, pdbs)
	return blocker.Why, err
}

// moveBlocker applies protections, PDBs and rollouts.
func (r *Reconciler) moveBlocker(ctx context.Context, pool *karpv1.NodePool, m lifecycle.Member, pods []corev1.Pod, reason karpv1.DisruptionReason, source pdbSource) (lifecycle.Blocker, error) {
	// A drain that has a deadline gets past whatever protects its pods.
	if _, bounded := m.Claim.Spec.TerminationGracePeriod.Value(); bounded && reason == drifted {
		pods = nil
	}
	var pdbs []policyv1.PodDisruptionBudget
	var err error
	if len(pods) > 0 {
		if pdbs, err = source(); err != nil {
			return lifecycle.Blocker{}, err
		}
	}
	surges := func(pod *corev1.Pod) bool {
		deployment, failure := r.surging(ctx, pod, pool)
		if failure != nil {
			err = failure
		}
		return deployment != nil
	}
	blocker := lifecycle.FindBlocker(m.Node, pods, pdbs, surges, r.Clock.Now())
	if err != nil || blocker.Why != "" || reason == drifted {
		return blocker, err
	}
	blocker.Why, err = r.rollout(ctx, pods)
	return blocker, err
}
