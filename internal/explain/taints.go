package explain

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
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
	agent := agents[max(i, 0)]
	name := "DaemonSet " + agent.Shape.Namespace + "/" + agent.Name
	if i < 0 {
		return name + ", which its selector or another taint keeps off this node"
	}
	return name + ", once its pod runs here"
}
