package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// A change is one line of the story.
type change struct {
	subject, text string
	colour        string
}

// A view is the cluster as the watches have shown it.
type view struct {
	nodes  map[string]*corev1.Node
	claims map[string]*karpv1.NodeClaim
	// pods has the phases of the workload's pods, which leaves out those of DaemonSets.
	pods map[string]corev1.PodPhase
	// taintsSeen has, for every node that ever joined, the key of every taint that it ever had.
	taintsSeen map[string]sets.Set[string]
	podsShown  string
}

func newView() *view {
	v := &view{
		nodes: map[string]*corev1.Node{}, claims: map[string]*karpv1.NodeClaim{},
		pods: map[string]corev1.PodPhase{}, taintsSeen: map[string]sets.Set[string]{},
	}
	v.podsShown = v.podCounts()
	return v
}

func (v *view) observe(event watch.Event) []change {
	gone := event.Type == watch.Deleted
	switch o := event.Object.(type) {
	case *corev1.Node:
		return v.observeNode(o, gone)
	case *karpv1.NodeClaim:
		return v.observeClaim(o, gone)
	case *corev1.Pod:
		if owner := metav1.GetControllerOf(o); gone || owner != nil && owner.Kind == "DaemonSet" {
			delete(v.pods, o.Name)
		} else {
			v.pods[o.Name] = o.Status.Phase
		}
	}
	return nil
}

func (v *view) observeClaim(claim *karpv1.NodeClaim, gone bool) []change {
	before := v.claims[claim.Name]
	if gone {
		delete(v.claims, claim.Name)
		return []change{{claim.Name, "terminated", bold}}
	}
	v.claims[claim.Name] = claim
	if price(claim) == 0 || before != nil && price(before) > 0 {
		return nil
	}
	return append(v.podChanges(), change{claim.Name, fmt.Sprintf("launched: %s in %s, $%.3f/h",
		claim.Labels[corev1.LabelInstanceTypeStable], claim.Labels[corev1.LabelTopologyZone], price(claim)), bold})
}

func (v *view) observeNode(node *corev1.Node, gone bool) (changes []change) {
	if gone {
		delete(v.nodes, node.Name)
		return nil
	}
	name := v.claimName(node)
	before, known := v.nodes[node.Name]
	v.nodes[node.Name] = node
	if !known {
		before, v.taintsSeen[node.Name] = &corev1.Node{}, sets.New[string]()
		changes = append(changes, change{name, "joined as " + node.Name, bold})
	}
	for _, taint := range taintsOnlyOn(node, before) {
		v.taintsSeen[node.Name].Insert(taint.Key)
		changes = append(changes, change{name, "+ " + taint.Key + ":" + string(taint.Effect), yellow})
	}
	for _, taint := range taintsOnlyOn(before, node) {
		changes = append(changes, change{name, "- " + taint.Key + ":" + string(taint.Effect) + remover(taint), green})
	}
	return changes
}

// claimName lets a machine keep one name from its launch to its end.
func (v *view) claimName(node *corev1.Node) string {
	for _, claim := range v.claims {
		if claim.Status.ProviderID == node.Spec.ProviderID {
			return claim.Name
		}
	}
	return node.Name
}

func taintsOnlyOn(node, other *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		return slices.ContainsFunc(other.Spec.Taints, func(o corev1.Taint) bool { return t.MatchTaint(&o) })
	})
}

// remover explains why a taint goes.
func remover(taint corev1.Taint) string {
	switch taint.Key {
	case karpv1.TaintKeyUnregistered:
		return " (by Tenon)"
	case corev1.TaintNodeNotReady:
		return " (by Kubernetes)"
	case startupTaint:
		return " (by its agent)"
	}
	return ""
}

// podChanges returns a line if the counts of pods have changed since the last one.
func (v *view) podChanges() []change {
	counts := v.podCounts()
	if counts == v.podsShown {
		return nil
	}
	v.podsShown = counts
	return []change{{"pods", counts, cyan}}
}

func (v *view) podCounts() string {
	return fmt.Sprintf("%d Pending, %d Running", len(v.pods)-v.running(), v.running())
}

func (v *view) running() (n int) {
	for _, phase := range v.pods {
		if phase == corev1.PodRunning {
			n++
		}
	}
	return n
}

func (v *view) summary() string {
	return fmt.Sprintf("pods: %s | claims: %d | nodes: %d | $%.3f/h", v.podCounts(), len(v.claims), len(v.nodes), v.hourlyCost())
}

// hourlyCost counts claims, because an instance costs money before its Node joins.
func (v *view) hourlyCost() (dollars float64) {
	for _, claim := range v.claims {
		dollars += price(claim)
	}
	return dollars
}

// price is zero until the claim has launched.
func price(claim *karpv1.NodeClaim) float64 {
	dollars, _ := strconv.ParseFloat(claim.Annotations[model.AnnotationHourlyPrice], 64)
	return dollars
}

func (v *view) everyNodeHad(taintKeys ...string) error {
	for _, name := range slices.Sorted(maps.Keys(v.taintsSeen)) {
		for _, key := range taintKeys {
			if !v.taintsSeen[name].Has(key) {
				return fmt.Errorf("the node %s never had the taint %s", name, key)
			}
		}
	}
	return nil
}
