package plan

import (
	"slices"

	"tenon.sh/tenon/internal/model"
)

// Landing is where a move's pods would run were they evicted now, with no further launch.
type Landing struct {
	// Ready is false while some place is on a node that has yet to initialize.
	Ready bool
	// Objection names a pod that has no place.
	Objection string
	// Reserve lists the nodes to keep for the pods, unless any placement would do.
	Reserve []Assignment
	// Fence lists the open nodes that other moves count on. The pods' successors would take that room, and undo those moves.
	Fence []*model.Node
}

// Land checks the move of a lead claim, which has so many members. It is not Ready until the snapshot has them all.
func Land(snapshot *model.Snapshot, lead string, members int) Landing {
	pods, found := podsOfMove(snapshot, lead)
	if found < members {
		return Landing{}
	}
	// Pods of one shape stand in for each other: if a pending one takes a place, as many run as before.
	unplaced, own := map[string]int{}, map[string]*model.Pod{}
	for _, pod := range pods {
		own[pod.Shape.ID] = pod
		unplaced[pod.Shape.ID]++
	}
	landing, places := Landing{Ready: true}, map[*model.Node]bool{}
	for _, assignment := range Waiting(snapshot.WithPending(pods)) {
		for _, pod := range assignment.Pods {
			unplaced[pod.Shape.ID]--
		}
		if !slices.ContainsFunc(assignment.Pods, func(pod *model.Pod) bool { return own[pod.Shape.ID] != nil }) {
			continue
		}
		places[assignment.Node] = true
		landing.Ready = landing.Ready && assignment.Node.Stage == model.Initialized
		if Reservable(assignment.Pods) {
			landing.Reserve = append(landing.Reserve, assignment)
		}
	}
	for _, pod := range pods {
		if unplaced[pod.Shape.ID] > 0 {
			return Landing{Objection: "there is no longer room for pod " + pod.Key()}
		}
	}
	contested := placesOfOtherMoves(snapshot, lead)
	if alike := len(own) == 1 && !slices.ContainsFunc(pods, dependsOnPlace); len(contested) == 0 && (alike || len(landing.Reserve) == 1) {
		landing.Reserve = nil
	}
	landing.Fence = slices.DeleteFunc(contested, func(node *model.Node) bool { return places[node] || node.Reserved })
	return landing
}

// placesOfOtherMoves lists the nodes that the pods of uncommitted moves count on, the lead's aside.
func placesOfOtherMoves(snapshot *model.Snapshot, lead string) (nodes []*model.Node) {
	pods, _ := podsOfMoves(snapshot, func(move string) bool { return move != lead })
	if len(pods) == 0 {
		return nil
	}
	shapes := map[string]bool{}
	for _, pod := range pods {
		shapes[pod.Shape.ID] = true
	}
	moving := func(pod *model.Pod) bool { return shapes[pod.Shape.ID] }
	for _, assignment := range Waiting(snapshot.WithPending(pods)) {
		if slices.ContainsFunc(assignment.Pods, moving) && Reservable(assignment.Pods) {
			nodes = append(nodes, assignment.Node)
		}
	}
	return nodes
}

func podsOfMove(snapshot *model.Snapshot, lead string) (pods []*model.Pod, members int) {
	return podsOfMoves(snapshot, func(move string) bool { return move == lead })
}

// podsOfMoves lists the pods that the wanted moves have yet to evict, and counts those moves' nodes.
func podsOfMoves(snapshot *model.Snapshot, wanted func(lead string) bool) (pods []*model.Pod, members int) {
	resolver := snapshot.Resolver()
	for _, node := range snapshot.Nodes {
		if node.Move != "" && wanted(node.Move) {
			members++
			if !node.Draining {
				pods = append(pods, toMove(snapshot, resolver, node)...)
			}
		}
	}
	return pods, members
}

// TopUp returns the further nodes that a move needs because other pods have taken its room, or none if no launch would do.
// While pending pods lack nodes of their own it is too early to tell, and buying for them here would buy twice.
func TopUp(snapshot *model.Snapshot, lead string, options Options) (nodes []NewNode, early bool) {
	before := Provision(snapshot, options)
	if len(before.NewNodes) > 0 {
		return nil, true
	}
	pods, _ := podsOfMove(snapshot, lead)
	if after := Provision(snapshot.WithPending(pods), options); len(after.Unschedulable) <= len(before.Unschedulable) {
		return after.NewNodes, false
	}
	return nil, false
}

func dependsOnPlace(pod *model.Pod) bool { return len(pod.Shape.Spreads)+len(pod.Shape.Affinity) > 0 }
