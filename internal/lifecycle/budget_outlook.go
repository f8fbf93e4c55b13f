package lifecycle

import (
	"fmt"
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// budgetHorizon is how far ahead an opening is looked for. Every schedule has come round by then, but for 29 February.
const budgetHorizon = 370 * 24 * time.Hour

// SpentBudget names the first budget that lets no more nodes go. It gives
// no count of nodes, which would make a new event of every change.
func SpentBudget(pool *karpv1.NodePool, reason karpv1.DisruptionReason, census PoolCensus, now time.Time) string {
	now, err := PoolTime(pool, now)
	if err != nil {
		return "the time zone of NodePool " + pool.Name + " cannot be read"
	}
	for i, budget := range pool.Spec.Disruption.Budgets {
		name := fmt.Sprintf("budgets[%d] (nodes: %s) of NodePool %s", i, budget.Nodes, pool.Name)
		switch allowance, err := AllowedDisruptions([]karpv1.Budget{budget}, reason, census, now); {
		case err != nil:
			return name + " cannot be read"
		case allowance.Limit == 0:
			return name + " lets no node go"
		case allowance.Left == 0:
			return name + " is used up by nodes that are leaving or not Ready"
		}
	}
	return "the budgets of NodePool " + pool.Name + " let no node go"
}

// BudgetOpens returns the first time, from now on, at which no budget of zero holds for the reason.
// It reports false if there is none, or if a budget cannot be read.
func BudgetOpens(pool *karpv1.NodePool, reason karpv1.DisruptionReason, now time.Time) (time.Time, bool) {
	if _, err := PoolAllowance(pool, reason, PoolCensus{}, now); err != nil {
		return time.Time{}, false
	}
	at, _ := PoolTime(pool, now)
	var closed []window
	for _, budget := range pool.Spec.Disruption.Budgets {
		if nodes, _ := budgetNodes(budget.Nodes, 1); nodes > 0 || !budgetCovers(budget, reason) {
			continue
		}
		if budget.Schedule == "" {
			return time.Time{}, false
		}
		w, _ := windowOf(budget, at.Location())
		closed = append(closed, w)
	}
	for at.Sub(now) < budgetHorizon {
		before := at
		for _, w := range closed {
			if end, active := w.end(at); active {
				at = end
			}
		}
		if at.Equal(before) {
			return at, true
		}
	}
	return time.Time{}, false
}
