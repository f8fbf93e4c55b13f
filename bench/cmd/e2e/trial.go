package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/sandbox"
)

const readyTimeout = 2 * time.Minute

// A trial is one contender's run through one scenario, on a control plane of its own.
type trial struct {
	scenario  *scenario
	contender contender
	programs  programs
	logPath   string
}

type result struct {
	title string
	outcome
	usage
}

func (t trial) run(ctx context.Context) (r *result, err error) {
	box, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()
	process, err := t.startController(ctx, box)
	if err != nil {
		return nil, err
	}
	defer process.Kill()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-process.Done():
			cancel(process.ExitError())
		case <-box.Done():
			cancel(box.Err())
		}
	}()
	o, err := t.measure(ctx, box, process)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return &result{t.contender.title, o, process.stop()}, nil
}

func (t trial) measure(ctx context.Context, box *sandbox.Sandbox, process *controller) (outcome, error) {
	if err := t.setUp(ctx, box.Client(), process); err != nil {
		return outcome{}, err
	}
	book := newLedger(t.scenario, time.Now)
	stop, err := watch(ctx, box.Config(), book)
	if err != nil {
		return outcome{}, err
	}
	defer stop()

	steps := [phases]func(context.Context, client.Client) error{t.scenario.applyApps, t.scenario.scaleDown, t.scenario.driftPools}
	// A step's own time counts towards its phase, so that all runs are equally long.
	end, writes, restWrites := time.Now(), 0, "not counted"
	for phase, step := range steps {
		book.begin(phase)
		if err := step(ctx, box.Client()); err != nil {
			return outcome{}, err
		}
		end = end.Add(t.scenario.lengths[phase])
		if phase == scaleUp && process.metricsPort != "" {
			_, writes, err = process.rest(ctx, box.Client(), end)
			restWrites = strconv.Itoa(writes)
		} else {
			err = pulseUntil(ctx, box.Client(), end)
		}
		if err != nil {
			return outcome{}, err
		}
	}
	o, err := book.close()
	o.restWrites = restWrites
	return o, err
}

// setUp returns once the controller has accepted the pools, so that no start-up is on the clock.
func (t trial) setUp(ctx context.Context, c client.Client, process *controller) error {
	if err := await(ctx, "the controller", func() error { return sandbox.ProbeReady(ctx, process.probePort) }); err != nil {
		return err
	}
	if err := create(ctx, c, t.scenario.class); err != nil {
		return err
	}
	for _, pool := range t.scenario.pools {
		pool = pool.DeepCopy()
		pool.Spec.Disruption.ConsolidationPolicy = t.contender.policy
		if err := create(ctx, c, pool); err != nil {
			return err
		}
		err := await(ctx, "NodePool "+pool.Name, func() error {
			err := c.Get(ctx, client.ObjectKeyFromObject(pool), pool)
			if err == nil && !meta.IsStatusConditionTrue(pool.Status.Conditions, "Ready") {
				return fmt.Errorf("its conditions are %v", pool.Status.Conditions)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func await(ctx context.Context, what string, check func() error) error {
	deadline := time.Now().Add(readyTimeout)
	for {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s is not ready after %s: %w", what, readyTimeout, err)
		}
		if err := sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
