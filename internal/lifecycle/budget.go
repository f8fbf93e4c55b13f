package lifecycle

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A static image has no zone files.

	"github.com/robfig/cron/v3"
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

// PoolTime returns a time in the zone of a pool's schedules.
func PoolTime(pool *karpv1.NodePool, now time.Time) (time.Time, error) {
	name := pool.Annotations[AnnotationTimeZone]
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return now, fmt.Errorf(`annotation %s is %q; write a time zone such as "Europe/Berlin"`, AnnotationTimeZone, name)
	}
	return now.In(zone), nil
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
		if active && (budget.Reasons == nil || slices.Contains(budget.Reasons, reason)) {
			limit = min(limit, nodes)
		}
	}
	return Allowance{Limit: limit, Left: max(0, limit-census.Unavailable)}, nil
}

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

func budgetActive(budget karpv1.Budget, now time.Time) (bool, error) {
	if budget.Schedule == "" {
		return true, nil
	}
	w, err := windowOf(budget, now.Location())
	if err != nil {
		return false, err
	}
	_, active := w.end(now)
	return active, nil
}

func windowOf(budget karpv1.Budget, zone *time.Location) (window, error) {
	schedule, err := cron.ParseStandard("TZ=UTC " + strings.TrimSpace(budget.Schedule))
	if err != nil {
		return window{}, fmt.Errorf("schedule %q is not five cron fields or a name such as @daily: %w", budget.Schedule, err)
	}
	length, ok := budget.Duration.Value()
	if !ok {
		return window{}, fmt.Errorf(`duration is %q; write hours and minutes, such as "1h30m"`, budget.Duration)
	}
	if spec, ok := schedule.(*cron.SpecSchedule); ok {
		spec.Location = zone
	}
	return window{schedule, length}, nil
}

// NodeIsReady reports whether a node's Ready condition is True.
func NodeIsReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
