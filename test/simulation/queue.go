package simulation

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// loop is a controller's work queue, with one worker.
type loop struct {
	*process
	name      string
	reconcile reconcile.Func
	// Failures are retried with a back-off between these.
	firstRetry, lastRetry time.Duration
	// eager loops run before the caches are filled.
	eager bool

	ready    []string
	delayed  map[string]time.Duration
	failures map[string]int
	busy     bool
}

func (l *loop) add(name string) {
	if !slices.Contains(l.ready, name) {
		l.ready = append(l.ready, name)
		l.resume()
	}
}

// addAfter keeps only the earliest time for a name, as client-go's queue does.
func (l *loop) addAfter(name string, delay time.Duration) {
	at := l.now + delay
	if earlier, exists := l.delayed[name]; exists && earlier <= at {
		return
	}
	l.delayed[name] = at
	l.after(delay, func() {
		if l.delayed[name] == at {
			delete(l.delayed, name)
			l.add(name)
		}
	})
}

func (l *loop) resume() {
	if !l.busy && len(l.ready) > 0 && (l.eager || l.unlisted == 0) {
		l.busy = true
		l.after(l.between(time.Millisecond, 30*time.Millisecond), l.work)
	}
}

func (l *loop) work() {
	if l.dead {
		return
	}
	name := l.ready[0]
	l.ready = l.ready[1:]
	result, err := l.reconcile(context.Background(), reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
	if err != nil {
		l.tracef("tenon: %s %s failed: %q", l.name, name, err)
		l.addAfter(name, min(l.firstRetry<<min(l.failures[name], 20), l.lastRetry))
		l.failures[name]++
	} else {
		delete(l.failures, name)
		if result.RequeueAfter > 0 {
			l.addAfter(name, result.RequeueAfter)
		}
	}
	l.busy = false
	l.resume()
}
