package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/sandbox"
)

const (
	// A round of churn rescales a Deployment each step, replaces every node, and ends with the first replicas at rest.
	churnRound, churnRest, churnStep = 10 * time.Minute, 4 * time.Minute, 5 * time.Second
	// driftAfter lets the first round launch nodes that can drift.
	driftAfter = time.Minute
	// restWindow is the end of a rest, in which writes are counted.
	restWindow = time.Minute
)

// churn keeps Tenon busy for a long time, and prints after each round what would show a leak.
func (t trial) churn(ctx context.Context, length time.Duration, seed uint64, out io.Writer) (err error) {
	box, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()
	process, err := t.startController(ctx, box)
	if err != nil {
		return err
	}
	defer process.Kill()
	if err := errors.Join(t.setUp(ctx, box.Client(), process), t.scenario.applyApps(ctx, box.Client())); err != nil {
		return err
	}
	writeCells(out, "Minute", "Nodes", "Live heap", "Goroutines", "Series", "API writes so far", "In the last minute")
	random, start := rand.New(rand.NewPCG(seed, 2)), time.Now()
	for round := 1; time.Duration(round)*churnRound <= length; round++ {
		end := start.Add(time.Duration(round) * churnRound)
		if err := t.scenario.stir(ctx, box.Client(), random, end.Add(-churnRest)); err != nil {
			return err
		}
		v, writes, err := process.rest(ctx, box.Client(), end)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "| %.0f | %d | %.1f MiB | %d | %d | %d | %d |\n", end.Sub(start).Minutes(), v.nodes, float64(v.heapBytes)/(1<<20), v.goroutines, v.series, v.writes, writes)
	}
	return nil
}

// stir rescales Deployments at random until a time, drifts the pools meanwhile, and then gives each its first size back.
func (s *scenario) stir(ctx context.Context, c client.Client, random *rand.Rand, until time.Time) error {
	deployments := slices.DeleteFunc(slices.Clone(s.apps), func(o client.Object) bool { _, is := o.(*appsv1.Deployment); return !is })
	scale := func(object client.Object, share float64) error {
		return patch(ctx, c, object, fmt.Sprintf(`{"spec":{"replicas":%.0f}}`, share*float64(ptr.Deref(object.(*appsv1.Deployment).Spec.Replicas, 1))))
	}
	rescale := func(until time.Time) (err error) {
		for err == nil && time.Now().Before(until) {
			err = errors.Join(scale(deployments[random.IntN(len(deployments))], 2*random.Float64()), sleep(ctx, churnStep))
		}
		return err
	}
	err := errors.Join(rescale(time.Now().Add(driftAfter)), s.revise(ctx, c, strconv.FormatInt(until.Unix(), 10)), rescale(until))
	for i := 0; err == nil && i < len(deployments); i++ {
		err = scale(deployments[i], 1)
	}
	return err
}

// rest waits until a time, and returns the vitals then and the writes of the last restWindow.
func (c *controller) rest(ctx context.Context, cluster client.Client, until time.Time) (after vitals, writes int, err error) {
	if err := pulseUntil(ctx, cluster, until.Add(-restWindow)); err != nil {
		return after, 0, err
	}
	before, err := c.vitals(ctx)
	if err := errors.Join(err, pulseUntil(ctx, cluster, until)); err != nil {
		return after, 0, err
	}
	after, err = c.vitals(ctx)
	return after, after.writes - before.writes, err
}
