package explain

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/taint"
)

// Taint is one taint of a node.
type Taint struct {
	Taint     string `json:"taint"`
	Owner     string `json:"owner"`
	RemovedBy string `json:"removedBy"`
}

func declaredFor(c *offline.Cluster, claim *karpv1.NodeClaim, node *model.Node) taint.Declared {
	if claim != nil {
		return taint.DeclaredBy(claim)
	}
	if pool := c.Pool(node.Pool); pool != nil {
		return taint.Declared{Taints: pool.Spec.Template.Spec.Taints, StartupTaints: pool.Spec.Template.Spec.StartupTaints}
	}
	return taint.Declared{}
}

func taintsOf(stored *corev1.Node, declared taint.Declared, daemonSets []model.DaemonSet) []Taint {
	taints := []Taint{}
	if stored == nil {
		return taints
	}
	for _, t := range taint.OnNode(stored) {
		kind := declared.KindOf(t)
		owner, removal := kind.Life()
		if kind == taint.KindDisrupted && stored.DeletionTimestamp != nil {
			removal = "nothing; it goes with the node"
		}
		if kind == taint.KindStartup {
			if taint.Has(declared.StartupTaints, t) {
				owner = "the NodePool's startupTaints"
			}
			if agent := agentOf(t, stored, daemonSets); agent != "" {
				removal = agent
			}
		}
		taints = append(taints, Taint{t.ToString(), owner, removal})
	}
	return taints
}

// agentOf names the DaemonSet that removes a startup taint, and says if it cannot.
func agentOf(t corev1.Taint, node *corev1.Node, daemonSets []model.DaemonSet) string {
	agents := taint.Removers(t, daemonSets)
	if len(agents) == 0 {
		return ""
	}
	i := slices.IndexFunc(agents, func(d model.DaemonSet) bool {
		return fit.Admits(d.Shape, model.LookupIn(node.Labels), node.Spec.Taints)
	})
	name := "DaemonSet " + agents[max(i, 0)].Shape.Namespace + "/" + agents[max(i, 0)].Name
	if i < 0 {
		return name + ", which its selector or another taint keeps off this node"
	}
	return name + ", once its pod runs here"
}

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
