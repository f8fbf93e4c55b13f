package disruption

import (
	"context"
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

// A pass gathers the outcomes of its steps, so that one pool's or one claim's trouble holds up no other.
type pass struct {
	*Reconciler
	view *view
	// unsettled are the claims whose records, taints or conditions need a write.
	unsettled []*karpv1.NodeClaim
	wake      time.Time
	errs      []error
}

func (p *pass) note(wake time.Time, err error) {
	p.wake = lifecycle.Earliest(p.wake, wake)
	if outdated(err) {
		p.Log.Debug("disruption acted on an old copy", "error", err)
		p.wake = lifecycle.Earliest(p.wake, p.Clock.Now().Add(time.Second))
	} else if err != nil {
		p.errs = append(p.errs, err)
	}
}

func (p *pass) noteChosen(claims []*karpv1.NodeClaim, wake time.Time, err error) {
	p.unsettled = append(p.unsettled, claims...)
	p.note(wake, err)
}

func (p *pass) resume(ctx context.Context) {
	for _, claim := range p.view.claims {
		step := lifecycle.NextDisruptionStep(claim, p.view.nodeOf(claim), p.Clock.Now())
		p.note(step.Wake, nil)
		if step.Action != lifecycle.DisruptionIdle || p.landedOn(claim, step) {
			p.unsettled = append(p.unsettled, claim)
		}
	}
	for _, lead := range p.view.leads() {
		p.note(p.advanceMove(ctx, p.view, lead))
	}
	p.note(time.Time{}, p.restoreStrays(ctx, p.view))
}

func (p *pass) choose(ctx context.Context, ask *inquiry) {
	for _, claim := range p.view.claims {
		chosen, err := p.chooseStuck(ctx, p.view, claim, ask)
		p.note(time.Time{}, err)
		if chosen {
			p.unsettled = append(p.unsettled, claim)
		}
	}
	for _, pool := range p.view.pools {
		p.note(time.Time{}, p.removeSurplus(ctx, p.view, pool))
		p.noteChosen(p.chooseEmpty(ctx, p.view, pool, ask))
	}
	p.Metrics.Eligible(karpv1.DisruptionReasonEmpty, p.view.empty)
	p.noteChosen(p.beginMoves(ctx, p.view, ask))
}

func (p *pass) settle(ctx context.Context, ask *inquiry) {
	for _, claim := range p.unsettled {
		p.note(p.advance(ctx, p.view, claim, ask))
	}
}
