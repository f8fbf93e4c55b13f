package fit

// Tally counts one node's pods for the rules over hosts. The zero value is an empty node.
type Tally struct {
	groups map[*Group]census
}

// Add records that pods of a class came to the node, or left it.
func (t *Tally) Add(class *Class, pods int) { t.add(class.hostTies, pods) }

func (t *Tally) add(ties []tie, pods int) {
	for _, tie := range ties {
		if tie.group.partition != nil {
			continue
		}
		if t.groups == nil {
			t.groups = map[*Group]census{}
		}
		here := t.groups[tie.group]
		here.add(tie, pods)
		t.groups[tie.group] = here
	}
}

// Reset empties the tally and keeps its memory.
func (t *Tally) Reset() { clear(t.groups) }

// Admits returns how many more pods of the class the rules over hosts let onto a new node.
func (t *Tally) Admits(class *Class) int { return t.admits(class, true) }

// Admits returns how many more pods of the class the rules over hosts let onto the host.
func (h *Host) Admits(class *Class) int { return h.Tally.admits(class, false) }

// A new node's tally lacks its DaemonSets, which the class's cells have accounted for.
func (t *Tally) admits(class *Class, isNew bool) int {
	for _, tie := range class.hostTies {
		if tie.group.kind == kindAffinity && tie.holds && (!isNew || !tie.metByDaemon) && !attracts(tie, t.groups[tie.group]) {
			return 0
		}
	}
	return t.Caps(class)
}

// Caps is Admits without affinity: how many more pods the caps alone let in.
func (t *Tally) Caps(class *Class) int {
	pods := Unbounded
	for _, tie := range class.hostTies {
		if tie.group.kind == kindCap {
			pods = min(pods, capacity(tie, t.groups[tie.group]))
		}
	}
	return pods
}

// CanMerge reports whether the pods of two nodes could share one.
func (t *Tally) CanMerge(other *Tally) bool {
	for group, here := range t.groups {
		there := other.groups[group]
		if group.kind == kindCap && here.holders+there.holders > 0 && here.selected+there.selected > group.Limit {
			return false
		}
	}
	return true
}
