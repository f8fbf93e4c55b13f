package lifecycle

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

// PoolCensus is what a pool's budgets are measured against.
type PoolCensus struct {
	// Nodes counts those that are initialized or stuck, and whose instance is not yet ending.
	Nodes int
	// Unavailable counts those of them that are not Ready, or are leaving for any cause.
	Unavailable int
}

// Count adds a claim and its node, which may be nil.
func (c *PoolCensus) Count(claim *karpv1.NodeClaim, node *corev1.Node) {
	conditions := ClaimConditions(claim)
	initialized := conditions.IsTrue(karpv1.ConditionInitialized)
	if !initialized && !IsStuck(claim) || conditions.IsTrue(karpv1.ConditionInstanceTerminating) {
		return
	}
	c.Nodes++
	// A node that never became Ready must not use up the budget that would remove it.
	if node == nil || initialized && !NodeIsReady(node) || BeingDeleted(claim, node) || HasDisruptionRecord(claim) || taint.IsLeaving(node.Spec.Taints) {
		c.Unavailable++
	}
}

// Allowance is what a pool's budgets permit for one reason.
type Allowance struct {
	// Limit is the tightest active budget, in nodes; math.MaxInt if there is none.
	Limit int
	// Left is how many more nodes may begin to leave.
	Left int
}

// PoolAllowance is AllowedDisruptions for a pool's own budgets and time zone.
func PoolAllowance(pool *karpv1.NodePool, reason karpv1.DisruptionReason, census PoolCensus, now time.Time) (Allowance, error) {
	local, err := PoolTime(pool, now)
	if err != nil {
		return Allowance{}, err
	}
	return AllowedDisruptions(pool.Spec.Disruption.Budgets, reason, census, local)
}

// AllowedDisruptions applies budgets whose schedules are in now's time zone. If any of them cannot be read,
// whatever its reasons, nothing is allowed and the error names it.
func AllowedDisruptions(budgets []karpv1.Budget, reason karpv1.DisruptionReason, census PoolCensus, now time.Time) (Allowance, error) {
	limit := math.MaxInt
	for i, budget := range budgets {
		nodes, nodesErr := budgetNodes(budget.Nodes, census.Nodes)
		active, scheduleErr := budgetActive(budget, now)
		if err := errors.Join(nodesErr, scheduleErr); err != nil {
			return Allowance{}, fmt.Errorf("spec.disruption.budgets[%d]: %w", i, err)
		}
		if active && budgetCovers(budget, reason) {
			limit = min(limit, nodes)
		}
	}
	return Allowance{Limit: limit, Left: max(0, limit-census.Unavailable)}, nil
}

func budgetCovers(budget karpv1.Budget, reason karpv1.DisruptionReason) bool {
	return budget.Reasons == nil || slices.Contains(budget.Reasons, reason)
}

// budgetNodes reads a number, or a percentage of total, rounded up.
func budgetNodes(text string, total int) (int, error) {
	digits, percent := strings.CutSuffix(text, "%")
	// A number out of range comes back as the largest there is, which is what it means.
	value, err := strconv.ParseUint(digits, 10, 31)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf(`nodes is %q; write a number or a percentage, such as "5" or "10%%"`, text)
	}
	if percent {
		return (total*int(min(value, 100)) + 99) / 100, nil
	}
	return int(value), nil
}
