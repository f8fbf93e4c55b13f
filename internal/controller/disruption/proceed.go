package disruption

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// steerPatience is how long a commit waits for the reservation taints to show.
const steerPatience = 15 * time.Second

// look is the members' pools and pods, and the first thing found in the way.
type look struct {
	pools   []*karpv1.NodePool
	pods    [][]corev1.Pod
	blocker lifecycle.Blocker
}

func (r *Reconciler) lookAt(ctx context.Context, reader client.Reader, move lifecycle.Move, reason karpv1.DisruptionReason) (l look, err error) {
	pdbs, pools := lazyPDBs(ctx, reader), map[string]*karpv1.NodePool{}
	for _, m := range move.Members {
		name := m.Claim.Labels[karpv1.LabelNodePool]
		if pools[name] == nil {
			if pools[name], err = index.PoolOf(ctx, reader, m.Claim); err != nil {
				return l, err
			}
		}
		pods, err := index.PodsOn(ctx, reader, m.Node.Name)
		if err != nil {
			return l, err
		}
		l.pools, l.pods = append(l.pools, pools[name]), append(l.pods, pods)
		blocker := lifecycle.Blocker{Why: r.lapsed(pools[name], m.Claim, reason)}
		if blocker.Why == "" {
			if blocker, err = r.moveBlocker(ctx, pools[name], m, pods, reason, pdbs); err != nil {
				return l, err
			}
		}
		if l.blocker.Why == "" || l.blocker.Passing && blocker.Why != "" && !blocker.Passing {
			l.blocker = blocker
		}
	}
	return l, nil
}

func calledOff(step lifecycle.MoveStep, why string) lifecycle.MoveStep {
	return lifecycle.MoveStep{Action: lifecycle.MoveRollBack, Record: step.Record, Why: why}
}

// watchOver calls off a waiting move that something lasting has come in the way of, so that its nodes take pods again.
func (r *Reconciler) watchOver(ctx context.Context, move lifecycle.Move, step lifecycle.MoveStep) (lifecycle.MoveStep, error) {
	for _, claim := range move.Replacements {
		if !lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionInitialized) {
			r.Recorder.Publish(claim, event.Event{Reason: "DisruptionWaitingReadiness", Message: "The removal of NodeClaim " + move.Lead + " waits for this one"})
		}
	}
	l, err := r.lookAt(ctx, r.Client, move, step.Record.Reason)
	if err == nil && l.blocker.Why != "" && !l.blocker.Passing {
		return calledOff(step, l.blocker.Why), nil
	}
	return step, err
}

// proceed reads the members' pods and the PDBs afresh, and then steers or commits, waits, or calls the move off.
func (r *Reconciler) proceed(ctx context.Context, view *view, move lifecycle.Move, step lifecycle.MoveStep) (lifecycle.MoveStep, error) {
	wait := lifecycle.MoveStep{Wake: r.Clock.Now().Add(time.Second)}
	if step.Action == lifecycle.MoveCommit && !view.steered(move.Lead) && r.Clock.Since(step.Record.Move.SteeredAt) < steerPatience {
		return wait, nil
	}
	l, err := r.lookAt(ctx, r.Reader, move, step.Record.Reason)
	switch {
	case err != nil:
		return step, err
	case l.blocker.Passing && (view.draining() || slices.ContainsFunc(l.pods, anyReleased)):
		return wait, nil // The PDB is likely used up by our own evictions, or has yet to count a successor.
	case l.blocker.Why != "":
		return calledOff(step, l.blocker.Why), nil
	}
	landing, err := r.landing(ctx, move)
	switch {
	case err != nil:
		return step, err
	case landing.Objection != "":
		if goesOn, err := r.topUp(ctx, move); goesOn || err != nil {
			return wait, err
		}
		return calledOff(step, landing.Objection), nil
	case !landing.Ready:
		return wait, nil
	case step.Action == lifecycle.MoveSteer:
		return wait, r.steer(ctx, view, move, landing)
	}

	ready := true
	for i, pods := range l.pods {
		succeeded, err := r.surge(ctx, l.pools[i], pods)
		if errors.Is(err, errSurgeRefused) {
			step = calledOff(step, err.Error())
			step.Failed = true
			return step, nil
		} else if err != nil {
			return step, err
		}
		ready = ready && succeeded
	}
	if !ready {
		return wait, nil
	}
	lead, record, _ := move.Leader()
	step.Action = lifecycle.MoveFinish
	return step, r.writeRecord(ctx, lead.Claim, record.AtStage(lifecycle.MoveCommitted, r.Clock.Now()))
}

func anyReleased(pods []corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Annotations[model.AnnotationSurged] != "" })
}

func (r *Reconciler) landing(ctx context.Context, move lifecycle.Move) (plan.Landing, error) {
	cluster, err := r.Provisioner.View(ctx)
	if err != nil {
		return plan.Landing{}, err
	}
	return plan.Land(cluster.Snapshot, move.Lead, len(move.Members)), nil
}

func (v *view) draining() bool {
	return slices.ContainsFunc(v.claims, func(claim *karpv1.NodeClaim) bool {
		return claim.DeletionTimestamp != nil && lifecycle.HasDisruptionRecord(claim)
	})
}
