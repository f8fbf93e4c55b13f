// Package operator assembles the controllers, the cloud and the servers into the program that `tenon run` is.
package operator

import (
	"context"
	"fmt"
	"log/slog"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
)

// writers is how many NodeClaims a large plan creates at once, and how many pods it patches.
const writers = 8

// Run runs Tenon on the simulated cloud until ctx ends.
func Run(ctx context.Context, cluster *rest.Config, config Config, log *slog.Logger) error {
	mgr, err := newManager(cluster, config.Process, log)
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
