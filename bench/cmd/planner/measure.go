package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"tenon.sh/tenon/bench/peer"
)

// longRun is where noise stops mattering more than the wait.
const longRun = 20 * time.Second

// row is both schedulers' results for one workload. Karpenter's is nil if it was skipped.
type row struct {
	name             string
	tenon, karpenter *result
}

func compare(ctx context.Context, source source, s settings) (row, error) {
	r := row{name: source.Name}
	j := job{Scheduler: tenon, Source: source, Catalog: s.catalog, Limit: s.limit}
	var err error
	if r.tenon, err = medianRun(ctx, j, s.runs); err != nil || s.skipKarpenter {
		return r, err
	}
	j.Scheduler = karpenter
	r.karpenter, err = medianRun(ctx, j, s.runs)
	return r, err
}

// medianRun returns the whole run with the median time, since Karpenter's plan varies from run to run.
func medianRun(ctx context.Context, j job, runs int) (*result, error) {
	var results []*result
	for range runs {
		r, err := spawn(ctx, j)
		if err != nil {
			return nil, fmt.Errorf("%s on %s: %w", j.Scheduler, j.Source.Name, cmp.Or(context.Cause(ctx), err))
		}
		results = append(results, r)
		if r.Stopped || r.Elapsed > longRun {
			break
		}
	}
	slices.SortFunc(results, func(a, b *result) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
	return results[(len(results)-1)/2], nil
}

// spawn does the job in a fresh process. That process loads the workload itself:
// Linux starts a child's peak memory at its parent's, so the parent must stay small.
func spawn(ctx context.Context, j job) (*result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	order, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(ctx, self)
	// On a larger machine, Tenon would otherwise get more cores than Karpenter has workers.
	child.Env = append(os.Environ(), jobVariable+"="+string(order), "GOMAXPROCS="+strconv.Itoa(peer.Workers))
	child.Stderr = os.Stderr
	answer, err := child.Output()
	if err != nil {
		return nil, err
	}
	r := &result{}
	if err := json.Unmarshal(answer, r); err != nil {
		return nil, err
	}
	r.PeakBytes = peakBytes(child.ProcessState)
	return r, nil
}

func peakBytes(process *os.ProcessState) int64 {
	peak := process.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
