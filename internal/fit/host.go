package fit

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/model"
)

// Host is a node that exists or is on its way, with what is left of it.
type Host struct {
	Node  *model.Node
	Site  *Site
	Room  Vector
	Tally Tally
	// Closed hosts take no pods in a trial.
	Closed bool

	residents [][]tie
}

// hostsOf leaves out nodes that are leaving: they take no pods.
func hostsOf(nodes []*model.Node) []*Host {
	// The keys stand side by side, since a large cluster's nodes are far apart in memory.
	type keyed struct {
		stage       model.Stage
		claim, name string
		node        *model.Node
	}
	order := make([]keyed, 0, len(nodes))
	for _, node := range nodes {
		if !node.Leaving {
			order = append(order, keyed{node.Stage, node.Claim, node.Name, node})
		}
	}
	slices.SortFunc(order, func(a, b keyed) int {
		if first := cmp.Or(int(b.stage-a.stage), strings.Compare(a.claim, b.claim)); first != 0 {
			return first
		}
		return strings.Compare(a.name, b.name)
	})
	hosts := make([]*Host, len(order))
	for i, k := range order {
		hosts[i] = &Host{Node: k.node, Site: &Site{label: k.node.Label, taints: k.node.Taints}}
	}
	return hosts
}

// occupy accounts for a host's pods, and for the DaemonSet pods that have yet to arrive.
func (m *Market) occupy(host *Host, snapshot *model.Snapshot) {
	host.Room = m.roomOn(host.Node, snapshot.Storage)
	m.Dimensions.addTo(host.Room, snapshot.Devices.On(host.Node), 1)
	occupancy := host.Node.Occupancy()
	m.Dimensions.addTo(host.Room, occupancy.Requests, -1)
	if m.topology.mayCount(occupancy) {
		for _, pod := range host.Node.Pods {
			m.countOn(host, pod)
		}
	}
	for i, daemon := range snapshot.DaemonSets {
		arrived := slices.ContainsFunc(occupancy.Daemons, func(pod *model.Pod) bool {
			return pod.DaemonSet == daemon.Name && pod.Shape.Namespace == daemon.Shape.Namespace
		})
		if !arrived && m.daemonReaches[i].covers(host.Site) {
			m.Settle(host, daemon.Pod())
		}
	}
}

// Settle counts a pod as running on a host.
func (m *Market) Settle(host *Host, pod *model.Pod) {
	m.Dimensions.addTo(host.Room, pod.Shape.Requests, -1)
	m.countOn(host, pod)
}

func (m *Market) countOn(host *Host, pod *model.Pod) {
	ties := m.topology.residentTies(pod)
	host.Tally.add(ties, 1)
	count(ties, host.Site, 1)
	if len(ties) > 0 {
		host.residents = append(host.residents, ties)
	}
}

// Count takes the pods that a host started with out of every rule's count, with -1, or puts them back, with 1.
func (h *Host) Count(sign int) {
	for _, ties := range h.residents {
		count(ties, h.Site, sign)
	}
}

// countStayers counts the pods that are not about to leave their leaving node
// for anti-affinity and spreads: a drain can be held up for ever, and they count until then.
func (m *Market) countStayers(snapshot *model.Snapshot) {
	pending := sync.OnceValue(func() sets.Set[string] {
		keys := sets.New[string]()
		for _, pod := range snapshot.Pending {
			keys.Insert(pod.Key())
		}
		return keys
	})
	irrelevant := func(t tie) bool { return t.group.kind != kindCap && t.group.kind != kindSpread }
	for _, node := range snapshot.Nodes {
		if !node.Leaving {
			continue
		}
		site := &Site{label: node.Label, taints: node.Taints}
		for _, pod := range node.Pods {
			if !pod.Terminating && !pending().Has(pod.Key()) {
				count(slices.DeleteFunc(slices.Clone(m.topology.residentTies(pod)), irrelevant), site, 1)
			}
		}
	}
}
