package plan_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// The oracle judges a plan pod by pod on the API objects, as kube-scheduler
// would. It shares no code with the planner's rules.

type binding struct {
	pod  *corev1.Pod
	node *corev1.Node
}

func (w world) pod(name string) *corev1.Pod {
	return w.Pods[slices.IndexFunc(w.Pods, func(pod *corev1.Pod) bool { return pod.Name == name })]
}

func (w world) node(name string) *corev1.Node {
	return w.Nodes[slices.IndexFunc(w.Nodes, func(node *corev1.Node) bool { return node.Name == name })]
}

// launched is the Node that the cloud would give for one choice.
func launched(name string, planned plan.NewNode, choice model.Choice) *corev1.Node {
	labels := map[string]string{hostKey: name, karpv1.LabelNodePool: planned.Pool.Name}
	for _, more := range []map[string]string{choice.Type.Labels, choice.Offering.Labels, planned.Order.Labels} {
		maps.Copy(labels, more)
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: planned.Pool.Taints},
		Status:     corev1.NodeStatus{Capacity: choice.Type.Capacity.List(), Allocatable: choice.Type.Allocatable.List()},
	}
}

func choicesFor(planned plan.NewNode) []model.Choice {
	order := planned.Order
	order.Labels = map[string]string{karpv1.LabelNodePool: planned.Pool.Name}
	maps.Copy(order.Labels, planned.Order.Labels)
	return order.Choices(planned.Pool.InstanceTypes)
}

func matchesNode(pod *corev1.Pod, node *corev1.Node) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	return matches
}

func admits(node *corev1.Node, pod *corev1.Pod) bool {
	hard := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	_, repelled := corehelpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, hard, false)
	return !repelled && matchesNode(pod, node)
}

// holds checks what depends on one node alone: labels, taints, resources and ports.
func (w world) holds(node *corev1.Node, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if !admits(node, pod) {
			return fmt.Errorf("%s does not admit %s", node.Name, pod.Name)
		}
	}
	all := slices.Clone(pods)
	for _, pod := range w.Pods {
		if pod.Spec.NodeName == node.Name {
			all = append(all, pod)
		}
	}
	for _, set := range w.DaemonSets {
		if daemon := (&corev1.Pod{Spec: set.Spec.Template.Spec}); admits(node, daemon) {
			all = append(all, daemon)
		}
	}
	used, withPort := model.Resources{"pods": int64(len(all))}, 0
	for _, pod := range all {
		used.Add(model.ResourcesOf(pod.Spec.Containers[0].Resources.Requests))
		withPort += len(pod.Spec.Containers[0].Ports)
	}
	if !model.ResourcesOf(node.Status.Allocatable).Covers(used) {
		return fmt.Errorf("%s is too small for %v", node.Name, used)
	}
	if withPort > 1 && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return len(pod.Spec.Containers[0].Ports) > 0 }) {
		return fmt.Errorf("%s has a clash of host ports", node.Name)
	}
	return nil
}

// bindable searches for an order in which every binding passes the rules between pods.
func (w world) bindable(waiting []binding) bool {
	var bound []binding
	for _, pod := range w.Pods {
		if pod.Spec.NodeName != "" {
			bound = append(bound, binding{pod, w.node(pod.Spec.NodeName)})
		}
	}
	dead := map[uint]bool{}
	var search func(done uint, bound []binding) bool
	search = func(done uint, bound []binding) bool {
		if done == 1<<len(waiting)-1 {
			return true
		}
		if dead[done] {
			return false
		}
		for i, next := range waiting {
			if done&(1<<i) == 0 && w.spreadAllows(next, bound) && affinityAllows(next, bound) && search(done|1<<i, append(slices.Clip(bound), next)) {
				return true
			}
		}
		dead[done] = true
		return false
	}
	return search(0, bound)
}

func selects(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	return pod.Labels["app"] == selector.MatchLabels["app"]
}

func together(key string, a, b binding) bool { return a.node.Labels[key] == b.node.Labels[key] }

func affinityAllows(next binding, bound []binding) bool {
	repels := func(holder, other binding) bool {
		anti := holder.pod.Spec.Affinity.PodAntiAffinity
		return anti != nil && slices.ContainsFunc(anti.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
			return selects(term.LabelSelector, other.pod) && together(term.TopologyKey, holder, other)
		})
	}
	if slices.ContainsFunc(bound, func(other binding) bool { return repels(next, other) || repels(other, next) }) {
		return false
	}
	affinity := next.pod.Spec.Affinity.PodAffinity
	if affinity == nil {
		return true
	}
	term := affinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	peers := slices.DeleteFunc(slices.Clone(bound), func(other binding) bool { return !selects(term.LabelSelector, other.pod) })
	if len(peers) == 0 {
		return selects(term.LabelSelector, next.pod)
	}
	return slices.ContainsFunc(peers, func(other binding) bool { return together(term.TopologyKey, next, other) })
}

func (w world) spreadAllows(next binding, bound []binding) bool {
	for _, spread := range next.pod.Spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		counts := map[string]int{}
		for _, domain := range w.domains(next.pod, spread.TopologyKey) {
			counts[domain] = 0
		}
		for _, other := range bound {
			if selects(spread.LabelSelector, other.pod) && matchesNode(next.pod, other.node) {
				if _, counted := counts[other.node.Labels[spread.TopologyKey]]; counted || spread.TopologyKey == hostKey {
					counts[other.node.Labels[spread.TopologyKey]]++
				}
			}
		}
		least, here := slices.Min(slices.Collect(maps.Values(counts))), counts[next.node.Labels[spread.TopologyKey]]
		if selects(spread.LabelSelector, next.pod) {
			here++
		}
		if here-least > int(spread.MaxSkew) {
			return false
		}
	}
	return true
}

// domains are those of the nodes that exist, and of those that could be launched for the pod.
func (w world) domains(pod *corev1.Pod, key string) []string {
	if key == hostKey {
		return []string{"an empty host"}
	}
	var domains []string
	for _, node := range w.Nodes {
		if matchesNode(pod, node) {
			domains = append(domains, node.Labels[key])
		}
	}
	for _, candidate := range w.launchable() {
		if admits(candidate.node, pod) {
			domains = append(domains, candidate.node.Labels[key])
		}
	}
	return domains
}

type launchable struct {
	pool      *karpv1.NodePool
	node      *corev1.Node
	available bool
}

func (w world) launchable() []launchable {
	var all []launchable
	for _, pool := range w.NodePools {
		spec := pool.Spec.Template.Spec
		variants := []map[string]string{nil}
		if slices.ContainsFunc(spec.Requirements, func(r karpv1.Requirement) bool { return r.Key == "team" }) {
			variants = []map[string]string{{"team": "red"}, {"team": "blue"}}
		}
		for _, t := range w.types {
			for i := range t.Offerings {
				for _, custom := range variants {
					planned := plan.NewNode{Pool: &model.Pool{Name: pool.Name, Taints: spec.Taints}, Order: model.Order{Labels: custom}}
					node := launched("candidate", planned, model.Choice{Type: t, Offering: &t.Offerings[i]})
					if model.RequirementsOf(spec.Requirements).Match(model.LookupIn(node.Labels)) {
						all = append(all, launchable{pool, node, !t.Offerings[i].Unavailable})
					}
				}
			}
		}
	}
	return all
}
