package lifecycle

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A static image has no zone files.

	"github.com/robfig/cron/v3"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// AnnotationTimeZone on a pool is that of its budgets' schedules.
const AnnotationTimeZone = "tenon.sh/budget-time-zone"

// PoolTime returns a time in the zone of a pool's schedules.
func PoolTime(pool *karpv1.NodePool, now time.Time) (time.Time, error) {
	name := pool.Annotations[AnnotationTimeZone]
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return now, fmt.Errorf(`annotation %s is %q; write a time zone such as "Europe/Berlin"`, AnnotationTimeZone, name)
	}
	return now.In(zone), nil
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

// NeverActive reports whether a budget's schedule names a date that never comes.
func NeverActive(budget karpv1.Budget, now time.Time) bool {
	if budget.Schedule == "" {
		return false
	}
	w, err := windowOf(budget, time.UTC)
	return err == nil && w.starts.Next(now).IsZero()
}

// window is the recurring time in which a budget holds.
type window struct {
	starts cron.Schedule
	length time.Duration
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

// end returns when the earliest of the occurrences that are on at t ends.
func (w window) end(t time.Time) (end time.Time, active bool) {
	// Next is zero for a date that never comes, such as 30 February.
	start := w.starts.Next(t.Add(-w.length))
	return start.Add(w.length), !start.IsZero() && !start.After(t)
}
