package lint

import (
	"strings"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

func (l *linter) budgets(p pool) {
	const rule, field = "budget-never-opens", "spec.disruption.budgets"
	if _, err := lifecycle.PoolAllowance(p.stored, karpv1.DisruptionReasonEmpty, lifecycle.PoolCensus{}, l.Now); err != nil {
		finding := l.invalid(p.document, err)
		finding.Rule, finding.Message = rule, finding.Message+", so no node of the pool is ever disrupted"
		return
	}
	// A budget of zero with no schedule is the way to say never. Schedules that leave no gap are a slip.
	always := p.stored.DeepCopy()
	always.Spec.Disruption.Budgets = nil
	for i, budget := range p.stored.Spec.Disruption.Budgets {
		if budget.Schedule == "" {
			always.Spec.Disruption.Budgets = append(always.Spec.Disruption.Budgets, budget)
		}
		if lifecycle.NeverActive(budget, l.Now) {
			l.report(Warning, rule, at(p.document, field+"[%d].schedule", i), "the schedule names a date that never comes, so the budget never applies", "correct the day or the month")
		}
	}
	var outright, bySchedule []string
	for _, reason := range []karpv1.DisruptionReason{karpv1.DisruptionReasonEmpty, karpv1.DisruptionReasonUnderutilized, karpv1.DisruptionReasonDrifted} {
		if _, opens := lifecycle.BudgetOpens(always, reason, l.Now); !opens {
			outright = append(outright, string(reason))
		} else if _, opens := lifecycle.BudgetOpens(p.stored, reason, l.Now); !opens {
			bySchedule = append(bySchedule, string(reason))
		}
	}
	if len(outright) > 0 {
		l.report(Warning, rule, at(p.document, field), "a budget of zero has no schedule, so no node ever goes as "+strings.Join(outright, " or ")+"; the lowest budget wins over the others",
			"give it a schedule and a duration for the hours in which nodes must stay, unless never is meant")
	}
	if len(bySchedule) > 0 {
		l.report(Error, rule, at(p.document, field), "the budgets of zero cover every hour of the year, so no node ever goes as "+strings.Join(bySchedule, " or "),
			"shorten a duration, to leave a gap before the schedule's next start")
	}
}
