package plan_test

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	volumehelper "k8s.io/component-helpers/storage/volume"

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
	labels[oldArchKey] = labels[corev1.LabelArchStable]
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

func tolerates(pod *corev1.Pod, node *corev1.Node) bool {
	hard := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	_, repelled := corehelpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, hard, false)
	return !repelled
}

func admits(node *corev1.Node, pod *corev1.Pod) bool {
	return tolerates(pod, node) && matchesNode(pod, node)
}

func (w world) daemonsOn(node *corev1.Node) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, set := range w.DaemonSets {
		if pod := (&corev1.Pod{ObjectMeta: set.ObjectMeta, Spec: set.Spec.Template.Spec}); admits(node, pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (w world) reaches(pod *corev1.Pod, node *corev1.Node) bool {
	for _, volume := range w.Storage.Volumes {
		if volume.Name == pod.Name && volumehelper.CheckNodeAffinity(volume, node.Labels) != nil {
			return false
		}
	}
	return true
}

// holds checks what depends on one node alone: labels, taints, resources, ports and volumes.
// As in kube-scheduler, a node may be overfull in what the pods do not ask for.
func (w world) holds(node *corev1.Node, pods []*corev1.Pod) error {
	usage := func(pods []*corev1.Pod) model.Resources {
		used := model.Resources{}
		for _, pod := range pods {
			used.Add(model.ResourcesOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})))
			used.Add(model.Resources{"pods": 1, "port 80": int64(len(pod.Spec.Containers[0].Ports)), "volumes": int64(len(pod.Spec.Volumes))})
		}
		return used
	}
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return !admits(node, pod) || !w.reaches(pod, node) }); i >= 0 {
		return fmt.Errorf("%s does not admit %s", node.Name, pods[i].Name)
	}
	residents := slices.DeleteFunc(slices.Clone(w.Pods), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node.Name })
	room, others := model.ResourcesOf(node.Status.Allocatable), usage(append(residents, w.daemonsOn(node)...))
	if room["port 80"], room["volumes"] = 1, attachLimit; len(w.Storage.CSINodes) == 0 {
		room["volumes"] = math.MaxInt32
	}
	for name, amount := range usage(pods) {
		if amount > 0 && amount+others[name] > room[name] {
			return fmt.Errorf("%s is short of %s", node.Name, name)
		}
	}
	return nil
}

type launchable struct {
	pool *karpv1.NodePool
	node *corev1.Node
	model.Choice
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
					choice := model.Choice{Type: t, Offering: &t.Offerings[i]}
					if node := launched("candidate", planned, choice); model.RequirementsOf(spec.Requirements).Match(model.LookupIn(node.Labels)) {
						all = append(all, launchable{pool, node, choice})
					}
				}
			}
		}
	}
	return all
}

// bindings places a plan's pods, on the nodes that the cloud picks.
func (w world) bindings(decided *plan.Plan, cloud func(plan.NewNode) model.Choice) []binding {
	var bindings []binding
	place := func(node *corev1.Node, pods []*model.Pod) {
		for _, pod := range w.podsOf(pods) {
			bindings = append(bindings, binding{pod, node})
		}
	}
	for _, assignment := range decided.Existing {
		place(w.node(assignment.Node.Name), assignment.Pods)
	}
	for i, planned := range decided.NewNodes {
		place(launched(fmt.Sprint("new-", i), planned, cloud(planned)), planned.Pods)
	}
	return bindings
}

func (d dice) anyChoice(planned plan.NewNode) model.Choice { return pick(d, choicesFor(planned)...) }

func asPlanned(planned plan.NewNode) model.Choice {
	return model.Choice{Type: planned.Type, Offering: planned.Offering}
}
