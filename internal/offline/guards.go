package offline

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Guards is what protects each node's pods at some time.
type Guards struct {
	cluster *Cluster
	at      time.Time
	pdbs    []policyv1.PodDisruptionBudget

	// Nodes and Claims are by their name, Pods by their node's, and workloads by namespace and name.
	Nodes        map[string]*corev1.Node
	Claims       map[string]*karpv1.NodeClaim
	Pods         map[string][]corev1.Pod
	deployments  map[[2]string]*appsv1.Deployment
	statefulSets map[[2]string]*appsv1.StatefulSet
}

// Guards returns the protections at a time. A PDB allows what its status says or, if it has none or healed is set,
// what it would with every pod healthy.
func (c *Cluster) Guards(at time.Time, healed bool) *Guards {
	objects := &c.Input.Objects
	g := &Guards{
		cluster: c, at: at, Nodes: map[string]*corev1.Node{}, Claims: map[string]*karpv1.NodeClaim{}, Pods: map[string][]corev1.Pod{},
		deployments: map[[2]string]*appsv1.Deployment{}, statefulSets: map[[2]string]*appsv1.StatefulSet{},
	}
	for _, claim := range objects.NodeClaims {
		g.Claims[claim.Name] = claim
	}
	if len(objects.Nodes) == 0 {
		return g
	}
	g.pdbs = lifecycle.AtFullHealth(objects.PDBs, objects.Pods)
	for i, pdb := range objects.PDBs {
		if !healed && pdb.Status.ObservedGeneration > 0 {
			g.pdbs[i] = *pdb
		}
	}
	for _, node := range objects.Nodes {
		g.Nodes[node.Name] = node
	}
	for _, pod := range objects.Pods {
		if pod.Spec.NodeName != "" {
			g.Pods[pod.Spec.NodeName] = append(g.Pods[pod.Spec.NodeName], *pod)
		}
	}
	for _, document := range c.Input.Documents {
		switch o := document.Object.(type) {
		case *appsv1.Deployment:
			g.deployments[[2]string{o.Namespace, o.Name}] = o
		case *appsv1.StatefulSet:
			g.statefulSets[[2]string{o.Namespace, o.Name}] = o
		}
	}
	return g
}

// Blocker says which annotation or PDB keeps a node that has a Node.
func (g *Guards) Blocker(node *model.Node, drifted bool) lifecycle.Blocker {
	pods, pool := g.Pods[node.Name], g.cluster.Pool(node.Pool)
	if claim := g.Claims[node.Claim]; claim != nil && drifted {
		// A drain that has a deadline gets past whatever protects the pods that it evicts.
		if _, bounded := claim.Spec.TerminationGracePeriod.Value(); bounded {
			pods = lifecycle.Unevicted(pods)
		}
	}
	surges := func(pod *corev1.Pod) bool {
		d := g.deployments[[2]string{pod.Namespace, lifecycle.DeploymentOf(pod)}]
		return d != nil && lifecycle.Surges(pod, d, pool, lifecycle.MountedBy(pod, g.cluster.Input.Objects.Storage.Claims))
	}
	return lifecycle.FindBlocker(g.Nodes[node.Name], pods, g.pdbs, surges, g.at)
}

// Rollout names a workload on the node that is rolling out, or returns "".
func (g *Guards) Rollout(node *model.Node) string {
	for _, pod := range g.Pods[node.Name] {
		if d := g.deployments[[2]string{pod.Namespace, lifecycle.DeploymentOf(&pod)}]; d != nil && lifecycle.DeploymentRollsOut(d) {
			return "Deployment " + d.Namespace + "/" + d.Name
		}
		if owner := metav1.GetControllerOfNoCopy(&pod); owner != nil && owner.Kind == "StatefulSet" {
			if set := g.statefulSets[[2]string{pod.Namespace, owner.Name}]; set != nil && lifecycle.StatefulSetRollsOut(set) {
				return "StatefulSet " + set.Namespace + "/" + set.Name
			}
		}
	}
	return ""
}

// Phase says in a word where a node is in its life.
func (g *Guards) Phase(node *model.Node) string {
	claim, stored := g.Claims[node.Claim], g.Nodes[node.Name]
	switch {
	case node.Draining:
		return "Draining"
	case node.Leaving:
		return "Leaving"
	case claim != nil && lifecycle.IsStuck(claim):
		return "Stuck"
	case claim != nil && claim.Status.ProviderID == "":
		return "Launching"
	case node.Stage == model.Launching:
		return "Booting"
	case node.Stage == model.Registered:
		return "Starting"
	case len(stored.Status.Conditions) > 0 && !lifecycle.NodeIsReady(stored):
		return "NotReady"
	case stored.Spec.Unschedulable:
		return "Cordoned"
	case taint.IsReserved(stored.Spec.Taints):
		return "Reserved"
	default:
		return "Ready"
	}
}
