// Package explain answers, from a cluster as it was read once, why a pod waits and why a node stays.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/taint"
)

// PodState is how things stand with a pod.
type PodState string

// The states.
const (
	// PodBound has a node, or has ended.
	PodBound PodState = "Bound"
	// PodIgnored is not Tenon's to find a node for.
	PodIgnored PodState = "Ignored"
	// PodWaiting has room on a node that exists or is on its way.
	PodWaiting PodState = "WaitingForNode"
	// PodNeedsNode would get a new node.
	PodNeedsNode     PodState = "NeedsNode"
	PodUnschedulable PodState = "Unschedulable"
)

// Pod is the output of `tenon explain pod -o json`.
type Pod struct {
	Pod    string   `json:"pod"`
	State  PodState `json:"state"`
	Reason string   `json:"reason"`
	// NodePool is the pool that has the pod's node, or came nearest. Rule is what the pod failed there.
	NodePool string `json:"nodePool,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Fix      string `json:"fix,omitempty"`
	// Node is a Node's name or, before there is one, its claim's.
	Node           string `json:"node,omitempty"`
	NodeWaitingFor string `json:"nodeWaitingFor,omitempty"`
}

// OfPod explains the pod of that name, in the namespace unless that is "". A workload's name stands for its first pod that is yet to be made.
func OfPod(c *offline.Cluster, namespace, name string, options plan.Options) (*Pod, error) {
	key, stored, err := findPod(c, namespace, name)
	if err != nil {
		return nil, err
	}
	snapshot, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	isIt := func(pod *model.Pod) bool { return pod.Key() == key }
	if !slices.ContainsFunc(snapshot.Pending, isIt) {
		return notPending(key, stored), nil
	}
	decided := plan.Fleet(snapshot, options)
	for _, assignment := range decided.Existing {
		if slices.ContainsFunc(assignment.Pods, isIt) {
			return waiting(c, key, snapshot, assignment.Node), nil
		}
	}
	for _, node := range decided.NewNodes {
		if slices.ContainsFunc(node.Pods, isIt) {
			return needsNode(c, key, node), nil
		}
	}
	i := slices.IndexFunc(decided.Unschedulable, func(r plan.Refusal) bool { return isIt(r.Pod) })
	refusal := decided.Unschedulable[i]
	return &Pod{
		Pod: key, State: PodUnschedulable, Reason: refusal.Reason.Detail, NodePool: refusal.Reason.Pool, Rule: string(refusal.Reason.Rule),
		Fix: refusal.Reason.Fix + orLargerType(snapshot, refusal),
	}, nil
}

// findPod returns no object for a pod that a workload has yet to make.
func findPod(c *offline.Cluster, namespace, name string) (key string, stored *corev1.Pod, err error) {
	var keys []string
	for _, pod := range c.Input.Objects.Pods {
		if pod.Name == name && cmp.Or(namespace, pod.Namespace) == pod.Namespace {
			keys, stored = append(keys, pod.Namespace+"/"+name), pod
		}
	}
	for _, w := range c.Input.Objects.Workloads {
		if stored != nil || cmp.Or(namespace, w.Namespace) != w.Namespace {
			continue
		}
		if first := w.PodNames[0]; slices.Contains(w.PodNames, name) {
			keys = append(keys, w.Namespace+"/"+name)
		} else if first[:strings.LastIndexByte(first, '-')] == name {
			keys = append(keys, w.Namespace+"/"+first)
		}
	}
	switch len(keys) {
	case 1:
		return keys[0], stored, nil
	case 0:
		return "", nil, fmt.Errorf("there is no pod %q in %s; `kubectl get pods -A` lists a cluster's, and `tenon plan -o json` those of files", name, cmp.Or(namespace, "any namespace"))
	default:
		return "", nil, fmt.Errorf("%s share the name; choose one with -n", lifecycle.NameSome(keys))
	}
}

func notPending(key string, pod *corev1.Pod) *Pod {
	out := &Pod{Pod: key, State: PodIgnored}
	switch {
	case ingest.Finished(pod):
		out.State, out.Node, out.Reason = PodBound, pod.Spec.NodeName, "it has ended, and needs no node"
	case pod.Spec.NodeName != "":
		out.State, out.Node, out.Reason = PodBound, pod.Spec.NodeName, "it is bound to a node; if it does not run, `kubectl describe pod` says why"
	case pod.DeletionTimestamp != nil:
		out.Reason = "it is being deleted"
	case len(pod.Spec.SchedulingGates) > 0:
		out.Reason, out.Fix = "it has the scheduling gate "+pod.Spec.SchedulingGates[0].Name, "have the gate's owner remove it"
	case pod.Status.NominatedNodeName != "":
		out.State, out.Node, out.Reason = PodWaiting, pod.Status.NominatedNodeName, "kube-scheduler is making room for it by preemption"
	default:
		out.Node, out.Reason = ingest.DaemonNode(pod), "it belongs to one node, so no other is launched for it"
		out.Fix = "give the DaemonSet a priority class that can preempt; otherwise Tenon replaces a full node within its pool's budgets"
	}
	return out
}

func waiting(c *offline.Cluster, key string, snapshot *model.Snapshot, node *model.Node) *Pod {
	out := &Pod{Pod: key, State: PodWaiting, NodePool: node.Pool, Node: node.Title(), Reason: "a node that is starting has room for it"}
	guards := c.Guards(c.Now, false)
	if out.NodeWaitingFor = waitingFor(guards, snapshot, node); out.NodeWaitingFor != "" {
		return out
	}
	out.Reason = "a node has room for it, and kube-scheduler has yet to bind it"
	if taint.IsReserved(guards.Nodes[node.Name].Spec.Taints) {
		out.NodeWaitingFor = "the pods that it is reserved for; Tenon gives those a toleration, and lifts the taint for the others"
	}
	return out
}

func needsNode(c *offline.Cluster, key string, node plan.NewNode) *Pod {
	out := &Pod{Pod: key, State: PodNeedsNode, NodePool: node.Pool.Name}
	pool := c.Pool(node.Pool.Name)
	if backoff := model.BackoffOf(pool); backoff.Pauses(c.Now) {
		out.State, out.Rule = PodUnschedulable, "backoff"
		out.Reason = "the pool would hold it, but " + backoff.String()
		out.Fix = "mend that cause; an edit of the pool or its class ends the pause"
		return out
	}
	if ready := lifecycle.PoolConditions(pool).Get(karpv1.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
		class := pool.Spec.Template.Spec.NodeClassRef
		out.State, out.Rule = PodUnschedulable, string(fit.RuleNoPool)
		out.Reason = "the pool would hold it, but is not Ready: " + cmp.Or(ready.Message, ready.Reason)
		out.Fix = "mend what the conditions of the pool and of " + class.Kind + " " + class.Name + " name"
		return out
	}
	out.Reason = fmt.Sprintf("no node has room for it; Tenon would launch one %s (%s, %s) at $%.4f an hour",
		node.Type.Name, node.Offering.Zone, node.Offering.CapacityType, node.Offering.Price.Dollars())
	return out
}

// orLargerType returns a second fix for a pod that is too large, if the nearest pool could hold it without its requirements.
func orLargerType(snapshot *model.Snapshot, refusal plan.Refusal) string {
	if refusal.Reason.Rule != fit.RuleResources {
		return ""
	}
	open := *snapshot.Pools[slices.IndexFunc(snapshot.Pools, func(pool *model.Pool) bool { return pool.Name == refusal.Reason.Pool })]
	open.Requirements, open.Limits, open.Taints = nil, nil, nil
	alone := &model.Snapshot{
		Pools: []*model.Pool{&open}, Pending: []*model.Pod{refusal.Pod},
		DaemonSets: snapshot.DaemonSets, Namespaces: snapshot.Namespaces, Storage: snapshot.Storage, Devices: snapshot.Devices,
	}
	if nodes := plan.Provision(alone, plan.Options{}).NewNodes; len(nodes) > 0 {
		return ", or let the pool launch a type such as " + nodes[0].Type.Name
	}
	return ""
}
