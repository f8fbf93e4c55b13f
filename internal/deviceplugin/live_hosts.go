package deviceplugin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/model"
)

// Nodes that outlive a change of their class's OS are told from the newer ones by host name. Each change to such
// a list restarts every plugin pod, so a departed node stays listed until the list's last node has gone.

func isHostList(r model.Requirement, operator corev1.NodeSelectorOperator) bool {
	return r.Key == corev1.LabelHostname && r.Operator == operator
}

// listedHosts returns the host names that the terms have under an operator.
func listedHosts(terms model.NodeTerms, operator corev1.NodeSelectorOperator) sets.Set[string] {
	hosts := sets.New[string]()
	for _, r := range slices.Concat(terms...) {
		if isHostList(r, operator) {
			hosts.Insert(r.Values...)
		}
	}
	return hosts
}

// keepDeparted lengthens a list of selected hosts by the departed ones.
func keepDeparted(groups []Group, departed sets.Set[string]) {
	for i, group := range groups {
		if len(departed) > 0 && len(listedHosts(group.Nodes, corev1.NodeSelectorOpIn)) > 0 {
			groups[i].Nodes = append(slices.Clip(group.Nodes), model.Requirements{model.In(corev1.LabelHostname, sets.List(departed)...)})
			return
		}
	}
}

// keepOff excludes machines that have their own plugin from the terms that would select them, along with the departed hosts.
func keepOff(groups []Group, machines []Need, departed sets.Set[string]) {
	hosts := departed.Clone()
	var selecting []*model.Requirements
	for i := range groups {
		terms := slices.Clone(groups[i].Nodes)
		groups[i].Nodes = terms
		for j := range terms {
			// A term that was taken over from the DaemonSet has the earlier list.
			terms[j] = slices.DeleteFunc(widenToClass(terms[j]), func(r model.Requirement) bool { return isHostList(r, corev1.NodeSelectorOpNotIn) })
			selects := false
			for _, machine := range machines {
				if host, named := machine.labels[corev1.LabelHostname]; named && terms[j].Match(model.LookupIn(machine.labels)) {
					hosts.Insert(host)
					selects = true
				}
			}
			if selects {
				selecting = append(selecting, &terms[j])
			}
		}
	}
	for _, term := range selecting {
		*term = append(*term, model.Requirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpNotIn, Values: sets.List(hosts)})
	}
}
