package model

// Snapshot is all that a decision may depend on. The order of its lists makes
// no difference to the result.
type Snapshot struct {
	// Pools are those that may launch nodes.
	Pools      []*Pool
	Nodes      []*Node
	DaemonSets []DaemonSet
	Namespaces Namespaces
	Storage    Storage
	// Pending pods need room: they have no node, or theirs is draining.
	Pending []*Pod
}
