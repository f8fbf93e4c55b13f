package fit

import (
	"cmp"
	"slices"

	"tenon.sh/tenon/internal/model"
)

// Host is a node that exists or is on its way, with what is left of it.
type Host struct {
	Node  *model.Node
	Site  *Site
	Room  Vector
	Tally Tally
}

// hostsOf leaves out nodes that are leaving: they take no pods, and their pods
// are pending again or about to end.
func hostsOf(nodes []*model.Node) []*Host {
	var hosts []*Host
	for _, node := range nodes {
		if !node.Leaving {
			hosts = append(hosts, &Host{Node: node, Site: &Site{label: node.Label, taints: node.Taints}})
		}
	}
	slices.SortFunc(hosts, func(a, b *Host) int {
		return cmp.Or(cmp.Compare(b.Node.Stage, a.Node.Stage), cmp.Compare(a.Node.Claim, b.Node.Claim), cmp.Compare(a.Node.Name, b.Node.Name))
	})
	return hosts
}

// occupy accounts for a host's pods, and for the DaemonSet pods that have yet to arrive.
func (m *Market) occupy(host *Host, daemonSets []model.DaemonSet) {
	host.Room = m.Dimensions.Vector(host.Node.Allocatable)
	settle := func(shape *model.Shape, terminating bool) {
		for i, name := range m.Dimensions {
			host.Room[i] -= shape.Requests[name]
		}
		ties := m.topology.residentTies(shape, terminating)
		host.Tally.add(ties, 1)
		count(ties, host.Site, 1)
	}

	var daemonPods []*model.Pod
	for _, pod := range host.Node.Pods {
		settle(pod.Shape, pod.Terminating)
		if pod.DaemonSet != "" {
			daemonPods = append(daemonPods, pod)
		}
	}
	for _, daemon := range daemonSets {
		arrived := slices.ContainsFunc(daemonPods, func(pod *model.Pod) bool {
			return pod.DaemonSet == daemon.Name && pod.Shape.Namespace == daemon.Shape.Namespace
		})
		if !arrived && m.daemonReach(daemon).covers(host.Site) {
			settle(daemon.Shape, false)
		}
	}
}
