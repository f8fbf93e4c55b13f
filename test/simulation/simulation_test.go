package simulation

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

var (
	seeds     = flag.Uint64("seeds", 150, "how many seeds to run")
	firstSeed = flag.Uint64("first-seed", 1, "the seed to start from")
	replay    = flag.Uint64("seed", 0, "run only this seed, and print its trace")
)

func TestMain(m *testing.M) {
	// Runs make much garbage and keep almost none of it.
	debug.SetGCPercent(1000)
	m.Run()
}

func TestSeeds(t *testing.T) {
	if *replay != 0 {
		if v := Run(*replay, Options{Trace: os.Stdout}).Violation; v != nil {
			t.Fatalf("seed %d: %s", *replay, v)
		}
		return
	}
	results := make([]Result, *seeds)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range *seeds {
		group.Go(func() error {
			seed := *firstSeed + i
			if results[i] = Run(seed, Options{}); results[i].Violation != nil {
				t.Errorf("seed %d: %s\nreplay: go test ./test/simulation -run TestSeeds -seed %d", seed, results[i].Violation, seed)
			}
			return nil
		})
	}
	_ = group.Wait()

	moved := 0
	for _, result := range results {
		moved += result.Moved
	}
	t.Logf("%7d nodes left in moves", moved)
	if moved == 0 && *seeds >= 100 {
		t.Error("no seed consolidated or replaced a node")
	}
	for _, fault := range Faults() {
		struck := 0
		for _, result := range results {
			struck += result.Struck[fault]
		}
		t.Logf("%7d %s", struck, fault)
		if struck == 0 && *seeds >= 100 {
			t.Errorf("no seed tried the fault %q", fault)
		}
	}
}

func TestOneSeedGivesOneTrace(t *testing.T) {
	traceOf := func(seed uint64) []string {
		var trace strings.Builder
		fmt.Fprintln(&trace, Run(seed, Options{Trace: &trace}).Violation)
		return strings.Split(trace.String(), "\n")
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds/10; seed++ {
		first, second := traceOf(seed), traceOf(seed)
		for i := range min(len(first), len(second)) {
			if first[i] != second[i] {
				t.Fatalf("two runs of seed %d part at line %d:\n%s\n%s", seed, i+1, first[i], second[i])
			}
		}
		// A trace must not change the run, or a replay would not show the failure.
		if plain, traced := Run(seed, Options{}), Run(seed, Options{Trace: &strings.Builder{}}); fmt.Sprint(plain) != fmt.Sprint(traced) {
			t.Fatalf("seed %d gives %v, but %v when traced", seed, plain, traced)
		}
	}
}
