// Package simulation runs Tenon's real reconcilers against a small, random
// cluster and cloud, one step at a time and in virtual time, under faults.
// A seed decides everything, so a run can be replayed. See docs/faults.md.
package simulation

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/cloud"
)

const (
	defaultPatience = time.Hour
	// stillness is how long a cluster must stay in order, with no write by Tenon, to be at rest.
	stillness = 30 * time.Second
)

// Options are the parts of a run that its seed does not decide.
type Options struct {
	// Trace, if set, gets a line for each step.
	Trace io.Writer
	// Patience is how long after the last fault the cluster may take to come to rest. Zero means an hour.
	Patience time.Duration
	// The wrappers, if set, come between Tenon and the world, to plant bugs.
	WrapClient   func(client.Client) client.Client
	WrapReader   func(client.Reader) client.Reader
	WrapProvider func(cloud.Provider) cloud.Provider
}

// Violation is a broken invariant.
type Violation struct {
	Invariant Invariant
	At        time.Duration
	Detail    string
}

func (v *Violation) String() string {
	return fmt.Sprintf("at %s, broke %q: %s", v.At, v.Invariant, v.Detail)
}

// Result is what came of one run.
type Result struct {
	// Violation is the first one, which ended the run, or nil.
	Violation *Violation
	// Struck counts each fault.
	Struck map[Fault]int
	// Moved counts the nodes that were consolidated or replaced.
	Moved int
}

type simulation struct {
	*timeline
	options  Options
	scenario scenario
	faults   faults
	api      *server
	cloud    *machines
	cluster  *cluster
	judge    *judge
	// tenon is the latest process, which may have crashed.
	tenon *process
}

// Run plays one seed: a storm of faults and changes, a rest, a second storm in
// which every workload is scaled to zero, and a last rest.
func Run(seed uint64, options Options) (result Result) {
	s := &simulation{timeline: newTimeline(rand.New(rand.NewPCG(seed, 0)), options.Trace), options: options}
	defer func() {
		if cause := recover(); cause != nil {
			s.fail(NoPanic, "%v\n%s", cause, debug.Stack())
		}
		result = Result{Violation: s.violation, Struck: s.faults.struck, Moved: s.judge.moves.committed}
	}()
	s.scenario, s.faults = newScenario(s.timeline), newFaults(s.timeline)
	s.api, s.cloud, s.judge = newServer(s.timeline), &machines{simulation: s}, newJudge(s)
	s.cluster = newCluster(s)
	s.api.observers = []func(change){s.judge.observe, s.cluster.observe, func(c change) { s.tenon.observe(c) }}
	s.start()
	s.scenario.install(s.api)

	length := s.between(20*time.Second, 2*time.Minute)
	for range s.random.IntN(7) {
		s.after(s.between(0, length), s.cluster.meddle)
	}
	s.storm(length)
	s.rest()

	s.after(s.between(0, 5*time.Second), s.cluster.scaleToZero)
	s.storm(s.between(10*time.Second, time.Minute))
	s.rest()
	return result
}

func (s *simulation) storm(length time.Duration) {
	s.tracef("storm for %s", length)
	s.faults.raging = true
	if s.cloud.launched == 0 {
		s.cloud.undersized = s.faults.strikes(SmallNodes)
	}
	for range 3 {
		s.after(s.between(0, length), s.disaster)
	}
	s.pass(length)
	s.faults.raging = false
	s.tracef("calm")
}

// disaster is the faults that need no call from Tenon to strike.
func (s *simulation) disaster() {
	if s.faults.strikes(Outage) {
		s.faults.outageEnds = s.now + s.between(time.Second, 2*time.Minute)
	}
	if len(s.cloud.running) > 0 && s.faults.strikes(VanishedInstance) {
		s.cloud.end(pick(s.timeline, s.cloud.running))
	}
}

func (s *simulation) rest() {
	const glance = 5 * time.Second
	lastDisorder, patience := &Violation{}, cmp.Or(s.options.Patience, defaultPatience)
	for deadline := s.now + patience; s.violation == nil; s.pass(glance) {
		if disorder := s.judge.disorder(); disorder != nil {
			lastDisorder = disorder
			if s.oneIn(10) {
				s.cluster.unblock()
			}
		} else if s.now-max(lastDisorder.At, s.judge.lastWrite, s.faults.outageEnds) >= stillness && !s.tenon.dead {
			s.tracef("at rest")
			return
		}
		switch {
		case s.now < deadline:
		case s.now-lastDisorder.At < stillness:
			s.fail(lastDisorder.Invariant, "%s", lastDisorder.Detail)
		default:
			s.fail(ComesToRest, "Tenon still writes %s after the last fault", patience)
		}
	}
}
