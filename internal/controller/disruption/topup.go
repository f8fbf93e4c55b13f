package disruption

import (
	"context"

	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/plan"
)

// maxTopUps ends a move whose room is taken as fast as it is bought.
const maxTopUps = 3

// topUp launches more replacements for drifted nodes whose pods have lost their room, and reports whether the move goes on.
// In a busy cluster some new pod nearly always takes some, and a drift that started over each time would never end.
func (r *Reconciler) topUp(ctx context.Context, move lifecycle.Move) (goesOn bool, err error) {
	lead, record, _ := move.Leader()
	if record.Reason != drifted || record.Move.TopUps >= maxTopUps {
		return false, nil
	}
	cluster, err := r.Provisioner.View(ctx)
	if err != nil {
		return false, err
	}
	nodes, early := plan.TopUp(cluster.Snapshot, move.Lead, r.Policy.Plan)
	if len(nodes) == 0 {
		return early, nil
	}
	// As at its start, a move that is cut short while it launches is rolled back.
	record.Move.TopUps++
	if err := r.writeRecord(ctx, lead.Claim, record.AtStage(lifecycle.MoveRecording, r.Clock.Now())); err != nil {
		return false, err
	}
	names, err := r.Provisioner.Replace(ctx, nodes, cluster, move.Lead, string(drifted))
	if err != nil {
		return false, err
	}
	r.Log.Info("adding replacements to a move", "nodeclaim", move.Lead, "replacements", names)
	record.Move.Replacements = append(record.Move.Replacements, names...)
	return true, r.noteLaunched(ctx, lead.Claim, record)
}
