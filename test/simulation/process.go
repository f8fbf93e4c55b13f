package simulation

import (
	"log/slog"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/operator"
)

// scheme is shared, as it is slow to build and never changes.
var scheme = sync.OnceValue(api.NewScheme)

// process is one life of Tenon: all that a crash loses.
type process struct {
	*simulation
	controllers *operator.Controllers
	loops       loops
	cache       store
	indexes     indexes
	watches     map[kind]*watch
	// unlisted counts the watches that have yet to deliver their first list.
	unlisted int
	// waiting is the pods that the cache showed in need of a node as the latest provisioning pass began.
	waiting needs
	// A dead process may finish the reconcile that it was in, but reaches nothing.
	dead bool
}

func (s *simulation) start() {
	s.tracef("tenon: starts")
	p := &process{simulation: s, cache: store{}, indexes: indexes{}, watches: map[kind]*watch{}}
	s.tenon = p
	for _, i := range index.All() {
		p.indexes[indexKey{reflect.TypeOf(i.Object), i.Field}] = i.Extract
	}
	p.controllers = operator.NewControllers(p.dependencies(), s.scenario.policy)
	p.controllers.Provision.NameSuffix = s.suffix
	p.controllers.Provision.SyncedWhen(func() bool { return p.unlisted == 0 })
	p.loops = newLoops(p)
	for _, object := range p.controllers.Provision.Cluster.Kinds() {
		w := &watch{process: p, kind: reflect.TypeOf(object)}
		p.watches[w.kind] = w
		p.unlisted++
		w.relistAfter(s.between(0, 2*time.Second))
	}
}

func (p *process) dependencies() operator.Dependencies {
	var cached client.Client = cachedClient{p: p, scheme: scheme()}
	if wrap := p.options.WrapClient; wrap != nil {
		cached = wrap(cached)
	}
	var live client.Reader = liveReader{p}
	if wrap := p.options.WrapReader; wrap != nil {
		live = wrap(live)
	}
	var machines cloud.Provider = provider{p}
	if wrap := p.options.WrapProvider; wrap != nil {
		machines = wrap(machines)
	}
	return operator.Dependencies{
		Client: cached, Reader: live, Provider: machines, Clock: p.clock,
		Recorder: event.NewRecorder(tracedEvents{timeline: p.timeline}, p.clock), Log: slog.New(slog.DiscardHandler),
	}
}

func (s *simulation) suffix() string {
	letters := make([]byte, 5)
	for i := range letters {
		letters[i] = byte('a' + s.random.IntN(26))
	}
	return string(letters)
}

func (p *process) crashOn(fault Fault) {
	if !p.dead && p.faults.strikes(fault) {
		p.dead = true
		p.after(p.between(0, 20*time.Second), p.start)
	}
}

// dawdle lets everything else move on in the middle of a call.
func (p *process) dawdle() {
	if !p.dead && p.faults.strikes(SlowCall) {
		p.pass(p.between(0, pick(p.timeline, []time.Duration{100 * time.Millisecond, time.Second, 5 * time.Second})))
	}
}

type tracedEvents struct {
	record.EventRecorder
	timeline *timeline
}

func (e tracedEvents) Event(object runtime.Object, _, reason, message string) {
	e.timeline.tracef("tenon: event on %s: %s: %s", object.(client.Object).GetName(), reason, message)
}
