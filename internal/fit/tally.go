package fit

import "slices"

// Tally counts one node's pods for the rules over hosts. The zero value is an empty node.
type Tally struct {
	// A node is in few groups, so a scan beats a map.
	entries []tallyEntry
}

type tallyEntry struct {
	group *Group
	census
}

func (t *Tally) of(group *Group) census {
	for i := range t.entries {
		if t.entries[i].group == group {
			return t.entries[i].census
		}
	}
	return census{}
}

// Add records that pods of a class came to the node, or left it.
func (t *Tally) Add(class *Class, pods int) { t.add(class.hostTies, pods) }

func (t *Tally) add(ties []tie, pods int) {
	for _, tie := range ties {
		if tie.group.partition != nil {
			continue
		}
		i := slices.IndexFunc(t.entries, func(e tallyEntry) bool { return e.group == tie.group })
		if i < 0 {
			i = len(t.entries)
			t.entries = append(t.entries, tallyEntry{group: tie.group})
		}
		t.entries[i].add(tie, pods)
	}
}

// Reset empties the tally and keeps its memory.
func (t *Tally) Reset() { t.entries = t.entries[:0] }

// Admits returns how many more pods of the class the rules over hosts let onto a new node.
func (t *Tally) Admits(class *Class) int { return t.admits(class, true) }

// Admits returns how many more pods of the class the rules over hosts let onto the host.
func (h *Host) Admits(class *Class) int { return h.Tally.admits(class, false) }

func (t *Tally) admits(class *Class, isNew bool) int {
	if !t.attracts(class, isNew) {
		return 0
	}
	return t.Caps(class)
}

// attracts reports whether the node has the pods that the class must be with.
// A new node's tally lacks its DaemonSets, which the class's cells have accounted for.
func (t *Tally) attracts(class *Class, isNew bool) bool {
	for _, tie := range class.hostTies {
		if tie.group.kind == kindAffinity && tie.holds && (!isNew || !tie.metByDaemon) && !attracts(tie, t.of(tie.group)) {
			return false
		}
	}
	return true
}

// AdmitsNext is kube-scheduler's verdict on one pod at this moment. Admits is
// stricter, so as to hold in any order: it keeps a pod from skewing another's spread.
func (t *Tally) AdmitsNext(class *Class, isNew bool) bool {
	return t.attracts(class, isNew) && !slices.ContainsFunc(class.hostTies, func(tie tie) bool {
		return tie.group.kind == kindCap && (tie.holds || !tie.group.spreads) && capacity(tie, t.of(tie.group)) == 0
	})
}

// Caps is Admits without affinity: how many more pods the caps alone let in.
func (t *Tally) Caps(class *Class) int {
	pods := Unbounded
	for _, tie := range class.hostTies {
		if tie.group.kind == kindCap {
			pods = min(pods, capacity(tie, t.of(tie.group)))
		}
	}
	return pods
}

// CanMerge reports whether the pods of two nodes could share one.
func (t *Tally) CanMerge(other *Tally) bool {
	for _, here := range t.entries {
		there := other.of(here.group)
		if here.group.kind == kindCap && here.holders+there.holders > 0 && here.selected+there.selected > here.group.Limit {
			return false
		}
	}
	return true
}
