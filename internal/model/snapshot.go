package model

import "slices"

// Snapshot is all that a decision may depend on. The order of its lists makes
// no difference to the result.
type Snapshot struct {
	// Pools are those that may launch nodes.
	Pools []*Pool
	// Static pools keep a number of nodes, whatever the pods.
	Static     []*Pool
	Nodes      []*Node
	DaemonSets []DaemonSet
	Namespaces Namespaces
	Storage    Storage
	// Devices is nil unless resource claims are planned for.
	Devices *Devices
	Spreads DefaultSpreads
	// Pending pods need room: they have no node, or theirs is draining.
	Pending []*Pod
	// Moving pods will need room if the moves of their nodes are committed. No node is bought for them meanwhile.
	Moving []*Pod
	// Buffered pods are imaginary: room is kept for them, and they never bind.
	Buffered []*Pod
}

// WithPending returns a copy in which more pods are pending.
func (s *Snapshot) WithPending(pods []*Pod) *Snapshot {
	wider := *s
	wider.Pending = slices.Concat(s.Pending, pods)
	return &wider
}
