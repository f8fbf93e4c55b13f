package disruption

import (
	"time"

	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

const (
	// minutesInFlight is how many minutes of the cap on evictions the moves under way may take.
	minutesInFlight = 3
	// stall is the time after which a move is taken to be held up by something other than its number of pods.
	stall = minutesInFlight * time.Minute
	// Drift keeps this many pods on the move, or one in driftShare of a large cluster's. A control plane starts only so many
	// a second, so more would just be down for longer, with both their nodes paid for.
	driftInFlight, driftShare = 500, 20
)

// pace bounds the pods of further moves. It reports false if there is no room for any.
func pace(removals *plan.Removals, snapshot *model.Snapshot, view *view, now time.Time) bool {
	drainStalled, moveStalled := map[string]bool{}, map[string]bool{}
	for _, claim := range view.claims {
		drainStalled[claim.Name] = claim.DeletionTimestamp != nil && now.Sub(claim.DeletionTimestamp.Time) > stall
		if record, ok := lifecycle.DisruptionRecordOf(claim); ok && claim.DeletionTimestamp == nil {
			moveStalled[claim.Name] = now.Sub(record.Began()) > stall
		}
	}
	pods, inFlight, advancing := 0, 0, 0
	for _, count := range awaitingReservedNodes(snapshot) {
		advancing += count
	}
	for _, node := range snapshot.Nodes {
		pods += len(node.Pods)
		if node.Move == "" || drainStalled[node.Claim] {
			continue
		}
		own := len(node.Workloads())
		inFlight += own
		if !moveStalled[node.Claim] {
			advancing += own
		}
	}
	// Waiting for half the room keeps the groups large, and those pack better.
	most := max(driftInFlight, pods/driftShare)
	removals.MaxDueEvictions = most - advancing
	if advancing > most/2 {
		removals.Due = nil
	}
	if perMinute := view.holds.EvictionsPerMinute; perMinute > 0 {
		removals.MaxEvictions = minutesInFlight*perMinute - inFlight
		return inFlight <= perMinute
	}
	return len(removals.Due)+len(removals.Optional) > 0
}
