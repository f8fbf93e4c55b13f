package plan

import (
	"slices"

	"tenon.sh/tenon/internal/model"
)

// Seats returns the room on existing nodes that pending, moving and buffered pods count on.
func Seats(snapshot *model.Snapshot, options Options) []Assignment {
	return Provision(snapshot.WithPending(slices.Concat(snapshot.Moving, snapshot.Buffered)), options).Existing
}

// BufferSeats returns the buffers' pods that each node has room for, once the real ones have theirs.
func BufferSeats(snapshot *model.Snapshot, options Options) map[*model.Node][]*model.Pod {
	if len(snapshot.Buffered) == 0 {
		return nil
	}
	seats := map[*model.Node][]*model.Pod{}
	for _, assignment := range Seats(snapshot, options) {
		for _, pod := range assignment.Pods {
			if pod.Buffer != "" {
				seats[assignment.Node] = append(seats[assignment.Node], pod)
			}
		}
	}
	return seats
}
