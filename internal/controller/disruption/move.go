package disruption

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// advanceMove takes one step of a move. The cache may say to wait; anything else needs the API server's word.
func (r *Reconciler) advanceMove(ctx context.Context, view *view, lead string) (wake time.Time, err error) {
	var move lifecycle.Move
	var step lifecycle.MoveStep
	for _, reader := range []client.Reader{r.Client, r.Reader} {
		if move, err = readMove(ctx, reader, view, lead); err != nil {
			return time.Time{}, err
		}
		if step = move.NextStep(r.Clock.Now()); step.Action == lifecycle.MoveWait {
			if step, err = r.watchOver(ctx, move, step); err != nil || step.Action == lifecycle.MoveWait {
				return step.Wake, err
			}
		}
	}
	if step.Action == lifecycle.MoveSteer || step.Action == lifecycle.MoveCommit {
		if step, err = r.proceed(ctx, view, move, step); err != nil {
			return time.Time{}, fmt.Errorf("moving NodeClaim %s: %w", lead, err)
		}
	}
	switch step.Action {
	case lifecycle.MoveFinish:
		err = r.finish(ctx, move, step.Record)
	case lifecycle.MoveRollBack:
		if err = r.rollBack(ctx, move, step); err == nil {
			r.Metrics.RolledBack(step.Record)
		}
	default:
	}
	return step.Wake, err
}

// readMove finds the members among those that the view or the lead's record names.
func readMove(ctx context.Context, reader client.Reader, view *view, lead string) (lifecycle.Move, error) {
	move := lifecycle.Move{Lead: lead, Brake: view.holds.used}
	var errs []error
	get := func(name string, into client.Object) bool {
		err := reader.Get(ctx, client.ObjectKey{Name: name}, into)
		errs = append(errs, client.IgnoreNotFound(err))
		return err == nil
	}
	var names []string
	if claim := (&karpv1.NodeClaim{}); get(lead, claim) && model.MoveOf(claim.Annotations) == lead {
		record, _ := lifecycle.DisruptionRecordOf(claim)
		for i := 0; record.Move != nil && i < len(record.Move.Replacements); i++ {
			if replacement := (&karpv1.NodeClaim{}); get(record.Move.Replacements[i], replacement) {
				move.Replacements = append(move.Replacements, replacement)
			}
		}
		names = []string{lead}
		if record.Move != nil {
			names = append(names, record.Move.Members...)
		}
	}
	for _, claim := range view.claims {
		if model.MoveOf(claim.Annotations) == lead {
			names = append(names, claim.Name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if member := (lifecycle.Member{Claim: &karpv1.NodeClaim{}, Node: &corev1.Node{}}); get(name, member.Claim) && model.MoveOf(member.Claim.Annotations) == lead {
			if !get(member.Claim.Status.NodeName, member.Node) {
				member.Node = nil
			}
			move.Members = append(move.Members, member)
		}
	}
	return move, errors.Join(errs...)
}

// finish deletes the lead last, so that the commit is on record for as long as it has work left.
func (r *Reconciler) finish(ctx context.Context, move lifecycle.Move, record lifecycle.DisruptionRecord) error {
	lead, _, _ := move.Leader()
	others := slices.DeleteFunc(slices.Clone(move.Members), func(m lifecycle.Member) bool { return m.Claim.Name == move.Lead })
	for _, m := range append(others, lead) {
		if m.Claim.DeletionTimestamp != nil {
			continue
		}
		if err := r.Client.Delete(ctx, m.Claim, client.Preconditions{UID: &m.Claim.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting NodeClaim %s: %w", m.Claim.Name, err)
		}
		r.Log.Info("removing a node", "nodeclaim", m.Claim.Name, "node", m.Claim.Status.NodeName, "reason", record.Reason)
		r.tell(m.Claim, m.Node, event.Event{Reason: "DisruptionTerminating", Message: "Removing the node: " + string(record.Reason)})
	}
	if record.Reason != drifted || len(record.Move.Replacements) == 0 {
		return nil
	}
	return r.editPools(ctx, move, func(pool *karpv1.NodePool) { delete(pool.Annotations, lifecycle.AnnotationDriftFailures) })
}

// rollBack only drops the records. The taints, conditions and released pods then go as they would after a crash.
func (r *Reconciler) rollBack(ctx context.Context, move lifecycle.Move, step lifecycle.MoveStep) error {
	if step.Failed && step.Record.Reason == drifted && step.Record.Move.Stage == lifecycle.MoveLaunched {
		err := r.editPools(ctx, move, func(pool *karpv1.NodePool) {
			lifecycle.NoteDriftFailure(pool, step.Record, r.Clock.Now())
			if lifecycle.DriftHalted(pool) {
				r.Recorder.Publish(pool, event.Event{Warning: true, Reason: "DriftHalted", Message: fmt.Sprintf(
					"Drifted nodes stay, after %d failures in a row to replace them; the last: %s. Edit the pool or its class, or remove its annotation %s",
					lifecycle.DriftHaltsAt, step.Why, lifecycle.AnnotationDriftFailures)})
			}
		})
		if err != nil {
			return err
		}
	}
	for _, m := range move.Members {
		if m.Claim.DeletionTimestamp != nil {
			continue
		}
		before := m.Claim.DeepCopy()
		delete(m.Claim.Annotations, lifecycle.AnnotationDisruption)
		lifecycle.NoteRollBack(m.Claim, step.Failed, r.Clock.Now())
		if err := r.Client.Patch(ctx, m.Claim, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("rolling back the move of NodeClaim %s: %w", m.Claim.Name, err)
		}
		r.Log.Info("rolled back a disruption", "nodeclaim", m.Claim.Name, "because", step.Why)
		r.tell(m.Claim, m.Node, event.Event{Warning: step.Failed, Reason: "ConsolidationRejected", Message: "The removal is called off, because " + step.Why})
	}
	return nil
}

// editPools stores what edit changes in the annotations of the members' pools.
func (r *Reconciler) editPools(ctx context.Context, move lifecycle.Move, edit func(*karpv1.NodePool)) error {
	edited := map[string]bool{}
	for _, m := range move.Members {
		if name := m.Claim.Labels[karpv1.LabelNodePool]; edited[name] {
			continue
		}
		pool, err := index.PoolOf(ctx, r.Reader, m.Claim)
		if pool == nil {
			return err
		}
		before := pool.DeepCopy()
		edit(pool)
		if !maps.Equal(before.Annotations, pool.Annotations) {
			if err := r.Client.Patch(ctx, pool, client.MergeFrom(before)); err != nil && !apierrors.IsNotFound(err) {
				return fmt.Errorf("updating NodePool %s: %w", pool.Name, err)
			}
		}
		edited[pool.Name] = true
	}
	return nil
}
