package explain

import (
	"strings"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/taint"
)

// waitingFor says what a node's start waits for, or returns "" if it is over.
func waitingFor(guards *offline.Guards, snapshot *model.Snapshot, node *model.Node) string {
	claim, stored := guards.Claims[node.Claim], guards.Nodes[node.Name]
	if claim == nil || stored != nil && stored.Labels[karpv1.LabelInitialized] == "true" {
		return ""
	}
	lastWord := func(condition string) string {
		if c := lifecycle.ClaimConditions(claim).Get(condition); c != nil && c.Message != "" && c.Reason != lifecycle.ReasonAwaitingReconciliation {
			return ": " + c.Message
		}
		return ""
	}
	switch {
	case claim.Status.ProviderID == "":
		return "the cloud to launch its instance" + lastWord(karpv1.ConditionLaunched)
	case stored == nil:
		return "instance " + claim.Status.ProviderID + " to boot and join the cluster"
	case node.Stage == model.Launching:
		return "Tenon to register it" + lastWord(karpv1.ConditionRegistered)
	}
	switch condition := lifecycle.Initialize(claim, stored, taint.Policy{}).Condition; condition.Reason {
	case karpv1.ConditionInitialized:
		return "Tenon to mark it initialized"
	case lifecycle.ReasonNodeNotReady:
		return "its kubelet to report Ready"
	case lifecycle.ReasonStartupTaintsExist:
		first := taint.DeclaredBy(claim).OfKind(stored.Spec.Taints, taint.KindStartup)[0]
		if agent := agentOf(first, stored, snapshot.DaemonSets); agent != "" {
			return "the removal of " + first.ToString() + " by " + agent
		}
		return "an agent to remove " + first.ToString()
	case lifecycle.ReasonResourceNotRegistered:
		return "a device: " + condition.Message
	default:
		return strings.TrimPrefix(condition.Message, "waiting for ")
	}
}
