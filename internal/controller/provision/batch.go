package provision

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/state"
)

// Batch is the window in which pods are gathered before a pass, since pods
// that are planned together pack better. It is safe for concurrent use.
type Batch struct {
	// Idle closes the window once no pod has come for that long, Max at the latest.
	Idle, Max time.Duration
	// Urgent, if set, sees each watch event before planning can, and reports whether it calls for a pass at once.
	Urgent func(object client.Object, gone bool) bool

	mu           sync.Mutex
	opened, last time.Time
	rushed       bool
}

// Add opens the window. Only a change in demand also keeps it open.
func (b *Batch) Add(change state.Change, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.opened.IsZero() {
		b.opened, b.last = now, now
	}
	if change == state.DemandChanged {
		b.last = now
	}
}

// Rush makes the next pass due now.
func (b *Batch) Rush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rushed = true
}

// Close closes the window if it is due, and otherwise returns how long it stays open at least.
func (b *Batch) Close(now time.Time) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rushed || b.opened.IsZero() {
		b.rushed, b.opened = false, time.Time{}
		return 0
	}
	if wait := min(b.last.Add(b.Idle).Sub(now), b.opened.Add(b.Max).Sub(now)); wait > 0 {
		return wait
	}
	b.opened = time.Time{}
	return 0
}
