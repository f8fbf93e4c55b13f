package simulation

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
)

// timeline is virtual time, what is due in it, and the one source of chance.
type timeline struct {
	random *rand.Rand
	clock  *clocktesting.FakeClock
	now    time.Duration
	// agenda has the earliest step last.
	agenda    []step
	trace     io.Writer
	violation *Violation
}

type step struct {
	at time.Duration
	do func()
}

func newTimeline(random *rand.Rand, trace io.Writer) *timeline {
	return &timeline{random: random, trace: trace, clock: clocktesting.NewFakeClock(time.Unix(1_800_000_000, 0))}
}

// after schedules a step. Steps that are due together keep their order.
func (t *timeline) after(delay time.Duration, do func()) {
	at := t.now + max(delay, 0)
	i := sort.Search(len(t.agenda), func(i int) bool { return t.agenda[i].at <= at })
	t.agenda = slices.Insert(t.agenda, i, step{at, do})
}

// pass takes the steps that fall due in the time. A step may call it too: that
// is how the world, and the other reconcilers, move on in the middle of a slow call.
func (t *timeline) pass(length time.Duration) {
	end := t.now + length
	for t.violation == nil && len(t.agenda) > 0 && t.agenda[len(t.agenda)-1].at <= end {
		next := t.agenda[len(t.agenda)-1]
		t.agenda = t.agenda[:len(t.agenda)-1]
		t.advanceTo(next.at)
		next.do()
	}
	t.advanceTo(end)
}

func (t *timeline) advanceTo(at time.Duration) {
	if at > t.now {
		t.clock.Step(at - t.now)
		t.now = at
	}
}

// stamp is the time as the API server stores it, in whole seconds.
func (t *timeline) stamp() metav1.Time { return metav1.NewTime(t.clock.Now().Truncate(time.Second)) }

func (t *timeline) between(least, most time.Duration) time.Duration {
	return least + time.Duration(t.random.Int64N(int64((most-least)/time.Millisecond)+1))*time.Millisecond
}

func (t *timeline) oneIn(n int) bool { return t.random.IntN(n) == 0 }

func pick[T any](t *timeline, from []T) T { return from[t.random.IntN(len(from))] }

func (t *timeline) tracef(format string, args ...any) {
	if t.trace != nil && t.violation == nil {
		fmt.Fprintf(t.trace, "%9.3f %s\n", t.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

// fail ends the run.
func (t *timeline) fail(invariant Invariant, format string, args ...any) {
	if t.violation == nil {
		t.violation = &Violation{Invariant: invariant, At: t.now, Detail: fmt.Sprintf(format, args...)}
	}
}
