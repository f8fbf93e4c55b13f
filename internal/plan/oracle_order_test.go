package plan_test

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// sequencer judges the rules between pods, which depend on the order of binding. A new node joins with its first pod.
type sequencer struct {
	world
	residents  []binding
	candidates []launchable
	// launchableZones remembers where each pod's pools could put it.
	launchableZones map[*corev1.Pod][]string
}

func (w world) sequencer() *sequencer {
	s := &sequencer{world: w, candidates: w.launchable(), launchableZones: map[*corev1.Pod][]string{}}
	for _, pod := range w.Pods {
		if pod.Spec.NodeName != "" {
			s.residents = append(s.residents, binding{pod, w.node(pod.Spec.NodeName)})
		}
	}
	return s
}

// order searches for one in which every binding passes.
func (s *sequencer) order(waiting []binding) (order []binding, found bool) {
	for i, b := range waiting {
		if repelled(b, slices.Concat(s.residents, waiting[:i])) { // in any order
			return nil, false
		}
	}
	dead := map[uint]bool{}
	var search func(done uint, bound []binding) bool
	search = func(done uint, bound []binding) bool {
		if done == 1<<len(waiting)-1 {
			order = bound[len(s.residents):]
			return true
		}
		if dead[done] {
			return false
		}
		for i, next := range waiting {
			afterTwin := i > 0 && done&(1<<(i-1)) == 0 && next.node == waiting[i-1].node && workloadOf(next.pod) == workloadOf(waiting[i-1].pod)
			if done&(1<<i) == 0 && !afterTwin && s.allows(next, bound) && search(done|1<<i, append(slices.Clip(bound), next)) {
				return true
			}
		}
		dead[done] = true
		return false
	}
	found = search(0, s.residents)
	return order, found
}

func workloadOf(pod *corev1.Pod) string { return pod.Name[:len(pod.Name)-1] }

func (s *sequencer) allows(next binding, bound []binding) bool {
	return attracted(next, bound) && !slices.ContainsFunc(next.pod.Spec.TopologySpreadConstraints, func(spread corev1.TopologySpreadConstraint) bool {
		return spread.WhenUnsatisfiable == corev1.DoNotSchedule && s.skew(spread, next, bound) > int(spread.MaxSkew)
	})
}

func labelled(pod, holder *corev1.Pod, wanted map[string]string, sameAsHolder []string) bool {
	return pod.Labels["app"] == wanted["app"] && !slices.ContainsFunc(sameAsHolder, func(key string) bool { return pod.Labels[key] != holder.Labels[key] })
}

func termSelects(term corev1.PodAffinityTerm, holder, pod *corev1.Pod) bool {
	inScope := slices.Contains(term.Namespaces, pod.Namespace) || len(term.Namespaces) == 0 && pod.Namespace == holder.Namespace
	if selector := term.NamespaceSelector; selector != nil {
		inScope = len(selector.MatchLabels) == 0 || selector.MatchLabels["tier"] == pod.Namespace
	}
	return inScope && labelled(pod, holder, term.LabelSelector.MatchLabels, term.MatchLabelKeys)
}

func together(key string, a, b binding) bool { return a.node.Labels[key] == b.node.Labels[key] }

func repelled(next binding, bound []binding) bool {
	repels := func(holder, other binding) bool {
		anti := holder.pod.Spec.Affinity.PodAntiAffinity
		return anti != nil && slices.ContainsFunc(anti.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
			return termSelects(term, holder.pod, other.pod) && together(term.TopologyKey, holder, other)
		})
	}
	return slices.ContainsFunc(bound, func(other binding) bool { return repels(next, other) || repels(other, next) })
}

func attracted(next binding, bound []binding) bool {
	affinity := next.pod.Spec.Affinity.PodAffinity
	if affinity == nil || len(affinity.RequiredDuringSchedulingIgnoredDuringExecution) == 0 {
		return true
	}
	term := affinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	peers := slices.DeleteFunc(slices.Clone(bound), func(other binding) bool { return !termSelects(term, next.pod, other.pod) })
	if len(peers) == 0 {
		return termSelects(term, next.pod, next.pod)
	}
	return slices.ContainsFunc(peers, func(other binding) bool { return together(term.TopologyKey, next, other) })
}

// skew is kube-scheduler's, but for Tenon's one stricter rule: an empty host and each zone that could be launched count as domains.
func (s *sequencer) skew(spread corev1.TopologySpreadConstraint, next binding, bound []binding) int {
	pod, key := next.pod, spread.TopologyKey
	included := func(node *corev1.Node) bool {
		return (ptr.Deref(spread.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore || matchesNode(pod, node)) &&
			(ptr.Deref(spread.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor || tolerates(pod, node))
	}
	selected := func(other *corev1.Pod) int {
		if other.Namespace == pod.Namespace && labelled(other, pod, spread.LabelSelector.MatchLabels, spread.MatchLabelKeys) {
			return 1
		}
		return 0
	}
	counts := map[string]int{}
	for _, node := range s.Nodes {
		if included(node) {
			counts[node.Labels[key]] = 0
		}
	}
	for _, other := range bound {
		if included(other.node) {
			counts[other.node.Labels[key]] += selected(other.pod)
		}
	}
	here := counts[next.node.Labels[key]] + selected(pod)
	if key == hostKey {
		return here
	}
	for _, zone := range s.zonesFor(pod) {
		counts[zone] += 0
	}
	if len(counts) < int(ptr.Deref(spread.MinDomains, 1)) {
		return here
	}
	return here - slices.Min(slices.Collect(maps.Values(counts)))
}

func (s *sequencer) zonesFor(pod *corev1.Pod) []string {
	zones, known := s.launchableZones[pod]
	if !known {
		for _, candidate := range s.candidates {
			if zone := candidate.Offering.Zone; !slices.Contains(zones, zone) && admits(candidate.node, pod) {
				zones = append(zones, zone)
			}
		}
		s.launchableZones[pod] = zones
	}
	return zones
}
