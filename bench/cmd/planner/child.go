package main

import (
	"context"
	"encoding/json"
	"io"
	"runtime"
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/bench/peer"
	"tenon.sh/tenon/bench/workload"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// jobVariable holds a job as JSON, and makes the process a child that does it.
const jobVariable = "TENON_BENCH_JOB"

const (
	tenon     = "Tenon"
	karpenter = "Karpenter"
)

// job is one run of one scheduler.
type job struct {
	Scheduler string
	Source    source
	Catalog   string
	Limit     time.Duration
}

type result struct {
	Elapsed             time.Duration
	Pods, Placed, Nodes int
	HourlyCost          float64
	// Stopped means that Elapsed is a lower bound, and the plan partial.
	Stopped bool
	// PeakBytes is that of the whole process, the decoded input included.
	PeakBytes int64
}

func serve(order string, out io.Writer) error {
	var j job
	if err := json.Unmarshal([]byte(order), &j); err != nil {
		return err
	}
	cluster, err := j.Source.cluster(j.Catalog)
	if err != nil {
		return err
	}
	var r result
	if j.Scheduler == karpenter {
		r, err = timeKarpenter(cluster, j.Limit)
	} else {
		r, err = timeTenon(cluster)
	}
	if err != nil {
		return err
	}
	r.Pods = len(cluster.Objects.Pods)
	return json.NewEncoder(out).Encode(r)
}

func timeTenon(cluster *workload.Cluster) (result, error) {
	start := startClock()
	snapshot, err := ingest.Snapshot(cluster.Objects, func(ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
		return cluster.Types[ref], nil
	})
	if err != nil {
		return result{}, err
	}
	planned := plan.Provision(snapshot, plan.Options{})
	r := result{Elapsed: time.Since(start)}

	r.Nodes, r.HourlyCost = len(planned.NewNodes), planned.HourlyCost().Dollars()
	for _, node := range planned.NewNodes {
		r.Placed += len(node.Pods)
	}
	return r, nil
}

func timeKarpenter(cluster *workload.Cluster, limit time.Duration) (result, error) {
	problem, err := peer.Translate(cluster)
	if err != nil {
		return result{}, err
	}
	start := startClock()
	ctx, cancel := context.WithDeadline(context.Background(), start.Add(limit))
	defer cancel()
	planned, err := problem.Solve(ctx)
	elapsed := time.Since(start)
	if err != nil {
		return result{}, err
	}
	return result{Elapsed: elapsed, Placed: planned.Placed(), Nodes: planned.Nodes(), HourlyCost: planned.HourlyCost(), Stopped: planned.Stopped}, nil
}

// startClock first collects what decoding left behind, which is no scheduler's garbage.
func startClock() time.Time {
	runtime.GC()
	return time.Now()
}
