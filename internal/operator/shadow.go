package operator

import (
	"context"
	"errors"
	"log/slog"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/live"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/shadow"
)

// Shadow plans beside another autoscaler until ctx ends. It takes no lease, runs no controller, and its connection to the cluster cannot write.
func Shadow(ctx context.Context, cluster *rest.Config, config Config, log *slog.Logger) error {
	routeLogs(log)
	watcher := &shadow.Watcher{
		Catalog: config.Sim.Catalog, Features: config.Policy.Features, Clock: clock.RealClock{}, Log: log.With("logger", "shadow"),
		Options: offline.Options{Plan: config.Policy.Plan, SpotToSpot: config.Policy.Gates.SpotToSpotConsolidation},
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return config.Process.serveMetrics(ctx, &watcher.Metrics) })
	group.Go(func() error {
		return config.Process.serveProbes(ctx, func() error {
			if watcher.Metrics.Latest.Load() == nil {
				return errors.New("no plan has been made yet")
			}
			return nil
		})
	})
	group.Go(func() error {
		if err := connectShadow(ctx, watcher, cluster, config); err != nil {
			return unlessStopped(ctx, err)
		}
		wait.UntilWithContext(ctx, watcher.Look, config.Process.ShadowInterval)
		return nil
	})
	return group.Wait()
}

func connectShadow(ctx context.Context, watcher *shadow.Watcher, cluster *rest.Config, config Config) error {
	connection, err := live.Connect(ctx, cluster)
	if err != nil {
		return err
	}
	if err := connection.Watch(ctx); err != nil {
		return err
	}
	watcher.Cluster = connection
	if config.AWS == nil {
		return nil
	}
	// A FakeRecorder with no channel drops its events.
	d := Dependencies{Client: connection.Client, Reader: connection.Reader, Clock: clock.RealClock{}, Recorder: event.NewRecorder(&record.FakeRecorder{}, clock.RealClock{}), Log: watcher.Log}
	provider, err := connectAWS(ctx, live.ReadOnly(cluster), config, d)
	if err != nil {
		return err
	}
	provider.FollowPrices(ctx)
	watcher.Cloud = provider.Catalog
	return nil
}
