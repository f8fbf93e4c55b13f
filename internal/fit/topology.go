package fit

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// topology finds the groups that each shape is tied to.
type topology struct {
	market     *Market
	namespaces model.Namespaces
	groups     map[string]*Group
	partitions map[partitionKey]*partition
	// byLabel finds the groups that select only pods with a certain label; others has the rest.
	byLabel map[label][]*Group
	others  []*Group
	// labels has the keys of byLabel.
	labels model.LabelFilter
	// held has the rules that a shape carries: as a pending pod, and once bound.
	held, heldWhenBound map[string][]tie
	residents           map[resident][]tie
	spreadDomains       map[spreadScope][]int
}

type label struct{ key, value string }

type partitionKey struct {
	key      string
	scope    *Reach
	anyTaint bool
}

type resident struct {
	shape       string
	terminating bool
	daemon      bool
}

// newTopology registers every rule first, so that each shape can then be tied to all that select it.
func newTopology(m *Market, snapshot *model.Snapshot, pending []*model.Shape) *topology {
	t := &topology{
		market: m, namespaces: snapshot.Namespaces,
		groups: map[string]*Group{}, partitions: map[partitionKey]*partition{}, byLabel: map[label][]*Group{},
		held: map[string][]tie{}, heldWhenBound: map[string][]tie{}, residents: map[resident][]tie{},
		spreadDomains: map[spreadScope][]int{},
	}
	for _, shape := range pending {
		t.held[shape.ID] = slices.Concat(t.affinityTies(shape), t.antiAffinityTies(shape, true), t.spreadTies(shape), t.portTies(shape))
	}
	// Of a bound pod's rules, only required anti-affinity still repels others.
	for _, shape := range t.repellingResidents(snapshot, pending) {
		t.heldWhenBound[shape.ID] = t.antiAffinityTies(shape, false)
	}
	return t
}

// fewShapes is the most for which it pays to find out which residents' rules concern them.
const fewShapes = 64

func (t *topology) repelsAny(resident *model.Shape, pending []*model.Shape) bool {
	return slices.ContainsFunc(resident.AntiAffinity, func(term model.PodTerm) bool {
		return slices.ContainsFunc(pending, func(shape *model.Shape) bool { return term.Selector.Selects(shape, t.namespaces) })
	})
}

// mayCount is false only if no rule selects any of a node's pods, or is held by one.
func (t *topology) mayCount(occupancy *model.Occupancy) bool {
	if len(t.others) > 0 || len(t.byLabel) > 0 && t.labels.Meets(&occupancy.Labels) {
		return true
	}
	holdsARule := func(pod *model.Pod) bool { return len(t.heldWhenBound[pod.Shape.ID]) > 0 }
	return len(t.heldWhenBound) > 0 && slices.ContainsFunc(occupancy.Repelling, holdsARule)
}

// repellingResidents returns the shapes that are or will be on nodes, and whose anti-affinity may select a pending pod.
func (t *topology) repellingResidents(snapshot *model.Snapshot, pending []*model.Shape) []*model.Shape {
	byID := map[string]*model.Shape{}
	note := func(shape *model.Shape) {
		if len(shape.AntiAffinity) > 0 && (len(pending) > fewShapes || t.repelsAny(shape, pending)) {
			byID[shape.ID] = shape
		}
	}
	var labels model.LabelFilter
	labels.Add("", "") // A pod with no labels meets a filter that stands for any pod.
	for _, shape := range pending {
		for key, value := range shape.Labels {
			labels.Add(key, value)
		}
	}
	for _, node := range snapshot.Nodes {
		if occupancy := node.Occupancy(); occupancy.Repelled.Meets(&labels) {
			for _, pod := range occupancy.Repelling {
				note(pod.Shape)
			}
		}
	}
	for _, pod := range snapshot.Buffered {
		note(pod.Shape)
	}
	for _, daemon := range snapshot.DaemonSets {
		note(daemon.Shape)
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *model.Shape) int { return strings.Compare(a.ID, b.ID) })
}

// group returns the one group for a rule, registering it if it is new.
// Rules that are alike in all else get groups of their own if their distinctions differ.
func (t *topology) group(rule Group, distinction int) *Group {
	var key strings.Builder
	writeNumber(&key, int(rule.kind))
	writeNumber(&key, rule.Limit)
	writeNumber(&key, distinction)
	writeFields(&key, rule.description)
	if rule.partition != nil {
		writeNumber(&key, rule.partition.id)
	}
	for _, selector := range rule.selectors {
		writeSelector(&key, selector)
	}
	if group, ok := t.groups[key.String()]; ok {
		return group
	}
	group := &rule
	group.ID = len(t.groups)
	t.groups[key.String()] = group

	if len(group.selectors) > 0 {
		if r, ok := group.selectors[0].Marker(); ok {
			for _, value := range slices.Compact(slices.Sorted(slices.Values(r.Values))) {
				t.byLabel[label{r.Key, value}] = append(t.byLabel[label{r.Key, value}], group)
				t.labels.Add(r.Key, value)
			}
			return group
		}
	}
	t.others = append(t.others, group)
	return group
}

// partition returns nil for the hostname, whose domains are the nodes themselves.
func (t *topology) partition(key partitionKey) *partition {
	if key.key == corev1.LabelHostname {
		return nil
	}
	if t.partitions[key] == nil {
		t.partitions[key] = &partition{id: len(t.partitions), key: key.key, scope: key.scope, anyTaint: key.anyTaint, domains: map[string]int{}}
	}
	return t.partitions[key]
}

// everywhere is the partition of all nodes by a label.
func (t *topology) everywhere(key string) *partition {
	return t.partition(partitionKey{key: key, scope: t.market.reachOf(nil, nil, false), anyTaint: true})
}

func (t *topology) selects(g *Group, shape *model.Shape) bool {
	if g.port != nil {
		return slices.ContainsFunc(shape.HostPorts, g.port.Clashes)
	}
	for _, selector := range g.selectors {
		if !selector.Selects(shape, t.namespaces) {
			return false
		}
	}
	return true
}

// tiesOf completes the rules that a shape holds with the groups that select it.
func (t *topology) tiesOf(shape *model.Shape, held []tie) []tie {
	var ties []tie
	note := func(groups []*Group) {
		for _, group := range groups {
			if t.selects(group, shape) {
				ties = append(ties, tie{group: group, selected: true})
			}
		}
	}
	note(t.others)
	for key, value := range shape.Labels {
		note(t.byLabel[label{key, value}])
	}
	for _, own := range held {
		i := slices.IndexFunc(ties, func(other tie) bool { return other.group == own.group })
		switch {
		case i < 0:
			ties = append(ties, own)
		case !ties[i].holds || ties[i].strength < own.strength:
			own.selected = ties[i].selected
			ties[i] = own
		}
	}
	slices.SortFunc(ties, func(a, b tie) int { return a.group.ID - b.group.ID })
	return ties
}

// residentTies are the ties of a pod that is already on a node.
//
// As in kube-scheduler, spreads pass over terminating pods. Spreads over hosts
// also pass over DaemonSet pods: being on every host, they add no skew.
func (t *topology) residentTies(pod *model.Pod) []tie {
	if len(t.groups) == 0 {
		return nil
	}
	key := resident{pod.Shape.ID, pod.Terminating, pod.DaemonSet != ""}
	ties, ok := t.residents[key]
	if !ok {
		ties = slices.DeleteFunc(t.tiesOf(pod.Shape, t.heldWhenBound[key.shape]), func(t tie) bool {
			return t.group.spreads && (key.terminating || key.daemon && t.group.partition == nil)
		})
		t.residents[key] = ties
	}
	return ties
}
