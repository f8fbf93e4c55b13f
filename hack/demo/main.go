// Command demo shows Tenon scaling a sandbox up and down. It reports only what it sees through watches, and exits
// with status 1 if a step does not happen. Run it with `make demo`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/sandbox"
)

const (
	stepTimeout = 2 * time.Minute
	// startupTaint is the one in examples/nodepool.yaml.
	startupTaint = "example.com/network-not-ready"
)

func main() {
	tenon := flag.String("tenon", "bin/tenon", "the `binary` to show")
	examples := flag.String("examples", "examples", "the `directory` of the manifests")
	flag.Parse()

	ctx, stop := sandbox.UntilSignalled(context.Background())
	err := run(ctx, *tenon, *examples)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "The demo did not finish:", err)
		os.Exit(1)
	}
}

type demo struct {
	sandbox  *sandbox.Sandbox
	examples string
	events   chan watch.Event
	view     *view
	screen   *screen
}

func run(ctx context.Context, tenon, examples string) (err error) {
	d := &demo{examples: examples, events: make(chan watch.Event), view: newView(), screen: newScreen(os.Stdout)}
	d.screen.heading("1. Start a real control plane, with Tenon on a simulated cloud")
	if d.sandbox, err = sandbox.Start(ctx, sandbox.Options{Progress: os.Stdout}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.sandbox.Stop()) }()
	if err := d.sandbox.StartController(ctx, tenon, []string{"--sim-boot-delay=4s"}); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err = d.play(ctx)
	d.screen.status("")
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nTenon's log ends:\n%s", err, sandbox.LogTail(d.sandbox.LogPath(sandbox.ControllerLog), 20))
	}
	return err
}

func (d *demo) play(ctx context.Context) error {
	for _, kind := range []client.ObjectList{&corev1.PodList{}, &corev1.NodeList{}, &karpv1.NodeClaimList{}} {
		if err := d.watch(ctx, kind); err != nil {
			return err
		}
	}

	d.screen.heading("2. Deploy " + d.examples + "/ on no nodes: pods go Pending, and Tenon buys nodes for them")
	deployments, err := d.deploy(ctx)
	if err != nil {
		return err
	}
	replicas := 0
	for _, deployment := range deployments {
		replicas += int(*deployment.Spec.Replicas)
	}
	if err := d.until(ctx, "every pod to run", func() bool { return d.view.running() == replicas }); err != nil {
		return err
	}
	nodes, cost := len(d.view.nodes), d.view.hourlyCost()
	if cost == 0 {
		return errors.New("the nodes carry no price")
	}
	d.screen.success(fmt.Sprintf("All %d pods are Running, on %d nodes, for $%.3f an hour.", replicas, nodes, cost))

	d.screen.heading("3. Scale to zero: the nodes wait out the pool's consolidateAfter, are tainted, and leave")
	for _, deployment := range deployments {
		if err := d.sandbox.Client().Patch(ctx, &deployment, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`))); err != nil {
			return err
		}
	}
	if err := d.until(ctx, "every node to leave", func() bool { return len(d.view.nodes)+len(d.view.claims) == 0 }); err != nil {
		return err
	}
	if err := d.view.everyNodeHad(karpv1.TaintKeyUnregistered, corev1.TaintNodeNotReady, startupTaint, karpv1.TaintKeyDisrupted); err != nil {
		return err
	}
	d.screen.success(fmt.Sprintf("No node is left: from $%.3f an hour to $%.3f.", cost, d.view.hourlyCost()))
	fmt.Printf("\nNext: `bin/tenon sandbox` gives you this cluster to play with, and `bin/tenon plan -f %s/` plans with no cluster.\n", d.examples)
	return nil
}

// deploy applies the examples and returns their Deployments.
func (d *demo) deploy(ctx context.Context) ([]appsv1.Deployment, error) {
	for _, name := range []string{"nodepool.yaml", "agent.yaml", "workload.yaml"} {
		path := filepath.Join(d.examples, name)
		manifests, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := d.sandbox.Apply(ctx, string(manifests)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var deployments appsv1.DeploymentList
	err := d.sandbox.Client().List(ctx, &deployments)
	return deployments.Items, err
}

// watch sends every later change of a kind to d.events.
func (d *demo) watch(ctx context.Context, kind client.ObjectList) error {
	watcher, err := d.sandbox.Client().Watch(ctx, kind, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		return err
	}
	go func() {
		defer watcher.Stop()
		for event := range watcher.ResultChan() {
			select {
			case d.events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	return nil
}

// until shows what happens until done returns true.
func (d *demo) until(ctx context.Context, what string, done func() bool) error {
	timeout := time.After(stepTimeout)
	// Pods change in bursts, so they are summed up at each tick and not shown one by one.
	tick := time.NewTicker(500 * time.Millisecond)
	defer tick.Stop()
	for !done() {
		select {
		case event := <-d.events:
			if event.Type == watch.Error {
				return fmt.Errorf("a watch failed: %w", apierrors.FromObject(event.Object))
			}
			d.show(d.view.observe(event))
		case <-tick.C:
			d.show(d.view.podChanges())
		case <-timeout:
			return fmt.Errorf("waited %s for %s, and have %s", stepTimeout, what, d.view.summary())
		case <-d.sandbox.Done():
			return d.sandbox.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	d.show(d.view.podChanges())
	return nil
}

func (d *demo) show(changes []change) {
	for _, c := range changes {
		d.screen.change(d.view.hourlyCost(), c)
	}
	d.screen.status(d.view.summary())
}
