package simulation

import (
	"reflect"
	"time"
)

// watch brings one kind's changes to a process: in order, but late, and out of step with other kinds.
type watch struct {
	*process
	kind kind
	// While a watch is not open, changes are lost, and the next list makes up for them.
	open, listed bool
	// drained is when the last change under way arrives.
	drained time.Duration
}

// watchKind starts a watch on the first read of a kind, as a manager's cache does.
func (p *process) watchKind(k kind) {
	if p.watches[k] == nil {
		p.watches[k] = &watch{process: p, kind: k, open: true, listed: true}
		p.cache[k] = p.api.store[k]
	}
}

func (p *process) observe(c change) {
	w := p.watches[reflect.TypeOf(c.object())]
	if p.dead || w == nil || !w.open {
		return
	}
	if p.faults.outageLeft() > 0 || p.faults.strikes(Relist) {
		w.relistAfter(p.between(time.Second, 30*time.Second))
		return
	}
	lag := p.between(0, 20*time.Millisecond)
	if p.faults.strikes(WatchLag) {
		lag = p.between(0, 15*time.Second)
	}
	w.drained = max(w.drained, p.now+lag)
	p.after(w.drained-p.now, func() { w.deliver(c) })
}

func (w *watch) relistAfter(delay time.Duration) {
	w.open = false
	w.after(max(delay, w.drained-w.now), w.relist)
}

func (w *watch) relist() {
	if left := w.faults.outageLeft(); left > 0 {
		w.relistAfter(left + w.between(0, 10*time.Second))
		return
	}
	for _, object := range w.api.store[w.kind] {
		if cached := w.cache.find(w.kind, object.GetName()); cached != object {
			w.deliver(change{before: cached, after: object})
		}
	}
	for _, cached := range w.cache[w.kind] {
		if w.api.find(w.kind, cached.GetName()) == nil {
			w.deliver(change{before: cached})
		}
	}
	w.open = true
	if !w.listed {
		w.listed = true
		w.unlisted--
		w.loops.resume()
	}
}

func (w *watch) deliver(c change) {
	if !w.dead {
		w.cache.apply(c)
		w.route(c)
	}
}
