// Package operator assembles the controllers, the cloud and the servers into the program that `tenon run` is.
package operator

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tenon.sh/tenon/api"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/leader"
)

// writers is how many NodeClaims a large plan creates at once, and how many pods it patches.
const writers = 8

// Run runs Tenon on the simulated cloud until ctx ends.
func Run(ctx context.Context, cluster *rest.Config, config Config, log *slog.Logger) error {
	logger := logr.FromSlogHandler(log.Handler())
	ctrllog.SetLogger(logger)
	klog.SetLogger(logger)
	if err := checkCluster(ctx, cluster); err != nil {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // A stop that was asked for is no failure.
		}
		return err
	}
	// A client of its own, so that a busy controller cannot hold up the lease.
	leases, err := coordinationv1.NewForConfig(cluster)
	if err != nil {
		return fmt.Errorf("reading the cluster's credentials: %w", err)
	}
	process := config.Process
	candidate := &leader.Candidate{
		Leases: leases, Name: process.LeaseName, Namespace: process.LeaseNamespace,
		Unelected: process.DisableLeaderElection, Log: log.With("logger", "leader"),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return process.serveMetrics(ctx) })
	group.Go(func() error { return process.serveProbes(ctx, candidate.Ready) })
	group.Go(func() error {
		return candidate.Run(ctx, func(ctx context.Context, ready func()) error { return act(ctx, cluster, config, log, ready) })
	})
	return group.Wait()
}

// checkCluster refuses a cluster that Tenon cannot or must not work on, before the lease is touched.
func checkCluster(ctx context.Context, cluster *rest.Config) error {
	if err := checkCRDs(cluster); err != nil {
		return err
	}
	reader, err := client.New(cluster, client.Options{Scheme: api.NewScheme()})
	if err != nil {
		return err
	}
	return sim.CheckCluster(ctx, reader)
}

// act runs the controllers for one term as leader. They start from nothing, as after a restart.
func act(ctx context.Context, cluster *rest.Config, config Config, log *slog.Logger, ready func()) error {
	mgr, err := newManager(cluster, log)
	if err != nil {
		return err
	}
	if err := index.Register(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	//nolint:staticcheck // Only the core events API has the source component that Karpenter's users filter on.
	recorder := event.NewRecorder(mgr.GetEventRecorderFor(event.Component), clock.RealClock{})
	provider, err := simulatedCloud(ctx, mgr, config.Sim, recorder)
	if err != nil {
		return err
	}
	controllers := NewControllers(Dependencies{
		Client:   mgr.GetClient(),
		Reader:   mgr.GetAPIReader(),
		Provider: provider,
		Clock:    clock.RealClock{},
		Recorder: recorder,
		Log:      log,
	}, config.Policy)
	controllers.Provision.Writers, controllers.Reservation.Writers = writers, writers
	if err := controllers.setup(ctx, mgr); err != nil {
		return err
	}
	// The manager starts this once its caches are filled.
	if err := mgr.Add(manager.RunnableFunc(func(context.Context) error { ready(); return nil })); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func simulatedCloud(ctx context.Context, mgr manager.Manager, config Sim, recorder *event.Recorder) (*sim.Provider, error) {
	if err := sim.CheckCluster(ctx, mgr.GetAPIReader()); err != nil {
		return nil, err
	}
	kinds, err := sim.InstalledKinds(mgr.GetRESTMapper())
	if err != nil {
		return nil, err
	}
	provider := &sim.Provider{
		Client: mgr.GetClient(), Reader: mgr.GetAPIReader(), Clock: clock.RealClock{},
		Types: config.Catalog, BootDelay: config.BootDelay, Kinds: kinds, Recorder: recorder,
	}
	if err := provider.SetupWithManager(ctx, mgr); err != nil {
		return nil, fmt.Errorf("starting the simulated cloud: %w", err)
	}
	return provider, nil
}
