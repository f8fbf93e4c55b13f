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
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/leader"
	"tenon.sh/tenon/internal/metrics"
)

// writers is how many NodeClaims a large plan creates at once, and how many pods it patches.
const writers = 8

// Run runs Tenon until ctx ends.
func Run(ctx context.Context, cluster *rest.Config, config Config, log *slog.Logger) error {
	routeLogs(log)
	process := config.Process
	exported := metrics.New(process.Version, process.Commit, process.FewMetrics)
	cluster.Wrap(exported.Transport)
	if err := checkCluster(ctx, cluster, config); err != nil {
		return unlessStopped(ctx, err)
	}
	// A client of its own, so that a busy controller cannot hold up the lease.
	leases, err := coordinationv1.NewForConfig(cluster)
	if err != nil {
		return fmt.Errorf("reading the cluster's credentials: %w", err)
	}
	candidate := &leader.Candidate{
		Leases: leases, Name: process.LeaseName, Namespace: process.LeaseNamespace,
		Unelected: process.DisableLeaderElection, Log: log.With("logger", "leader"),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return process.serveMetrics(ctx, exported) })
	group.Go(func() error { return process.serveProbes(ctx, candidate.Ready) })
	group.Go(func() error {
		return candidate.Run(ctx, func(ctx context.Context, ready func()) error {
			return act(ctx, cluster, config, Dependencies{Log: log, Metrics: exported}, ready)
		})
	})
	return group.Wait()
}

// routeLogs sends the libraries' lines to log.
func routeLogs(log *slog.Logger) {
	logger := logr.FromSlogHandler(log.Handler())
	ctrllog.SetLogger(logger)
	klog.SetLogger(logger)
}

// unlessStopped takes a stop that was asked for as no failure.
func unlessStopped(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

// act runs the controllers for one term as leader. They start from nothing, as after a restart.
func act(ctx context.Context, cluster *rest.Config, config Config, d Dependencies, ready func()) error {
	mgr, err := newManager(cluster, d.Log)
	if err != nil {
		return err
	}
	if err := index.Register(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	sink, stopEvents, err := startEvents(mgr)
	if err != nil {
		return err
	}
	defer stopEvents()
	d.Client, d.Reader, d.Clock = mgr.GetClient(), mgr.GetAPIReader(), clock.RealClock{}
	d.Recorder = event.NewRecorder(sink, d.Clock)
	d.Recorder.Tap = d.Metrics.Told
	d.CloudName = "sim"
	if config.AWS != nil {
		d.CloudName = "aws"
	}
	if d.Provider, err = startCloud(ctx, mgr, config, d); err != nil {
		return unlessStopped(ctx, err)
	}
	controllers := NewControllers(d, config.Policy)
	controllers.Provision.Writers, controllers.Reservation.Writers = writers, writers
	if err := controllers.setup(ctx, mgr); err != nil {
		return err
	}
	if err := d.Metrics.Follow(ctx, mgr.GetCache(), &metrics.Source{Cache: d.Client, Snapshot: controllers.Provision.Snapshot, Clock: d.Clock, Recorder: d.Recorder}); err != nil {
		return err
	}
	// A kind that Tenon may not read keeps it from planning, and must show in its readiness.
	if err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if toolscache.WaitForCacheSync(ctx.Done(), controllers.Provision.HasSynced) {
			ready()
		}
		return nil
	})); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
