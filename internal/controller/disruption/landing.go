package disruption

import (
	"slices"
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// landingHold is the longest that a steered move, or a drain, holds up its pool's next consolidation.
const landingHold = time.Minute

// withoutLandingPools drops the claims of pools whose moved pods are landing, or about to. A search among those counts on room that may be taken.
func withoutLandingPools(optional []*karpv1.NodeClaim, view *view, now time.Time) []*karpv1.NodeClaim {
	busy := map[string]bool{}
	for _, claim := range view.claims {
		if began := view.landingSince(claim); !began.IsZero() && now.Sub(began) < landingHold {
			busy[claim.Labels[karpv1.LabelNodePool]] = true
		}
	}
	return slices.DeleteFunc(optional, func(claim *karpv1.NodeClaim) bool { return busy[claim.Labels[karpv1.LabelNodePool]] })
}

// landingSince is when a claim's move was steered, or its drain began. It is zero before that, and once the pods have left.
func (v *view) landingSince(claim *karpv1.NodeClaim) time.Time {
	switch record, _ := lifecycle.DisruptionRecordOf(claim); {
	case !lifecycle.HasDisruptionRecord(claim) || lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionDrained):
		return time.Time{}
	case claim.DeletionTimestamp != nil:
		return claim.DeletionTimestamp.Time
	case record.Move != nil:
		return steeredAt(v.claimNamed(record.Move.Lead))
	default:
		return time.Time{}
	}
}

// steeredAt is zero for a lead that is gone, or has yet to steer.
func steeredAt(lead *karpv1.NodeClaim) time.Time {
	if lead != nil {
		if record, _ := lifecycle.DisruptionRecordOf(lead); record.Move != nil {
			return record.Move.SteeredAt
		}
	}
	return time.Time{}
}

// withoutAwaitedPools drops the nodes of pools whose reserved nodes still await pods. Those would bind on a new move's replacements, and so undo it.
func withoutAwaitedPools(optional []*model.Node, snapshot *model.Snapshot) []*model.Node {
	awaiting := awaitingReservedNodes(snapshot)
	return slices.DeleteFunc(optional, func(node *model.Node) bool { return awaiting[node.Pool] > 0 })
}

// awaitingReservedNodes counts, by the pool of their node, the pods that kube-scheduler has yet to get to. The successors of evicted ones are among them.
func awaitingReservedNodes(snapshot *model.Snapshot) map[string]int {
	ready := map[string]*model.Node{}
	for _, node := range snapshot.Nodes {
		if node.Reserved && node.Stage == model.Initialized {
			ready[node.Claim] = node
		}
	}
	pods := map[string]int{}
	for _, pod := range snapshot.Pending {
		if i := slices.IndexFunc(pod.Passes, func(claim string) bool { return ready[claim] != nil }); i >= 0 {
			pods[ready[pod.Passes[i]].Pool]++
		}
	}
	return pods
}
