package operator

import (
	"context"
	"fmt"
	"log/slog"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/supply"
	"tenon.sh/tenon/internal/controller/deviceplugin"
	"tenon.sh/tenon/internal/controller/disruption"
	"tenon.sh/tenon/internal/controller/garbage"
	"tenon.sh/tenon/internal/controller/nodeclaim"
	"tenon.sh/tenon/internal/controller/nodepool"
	"tenon.sh/tenon/internal/controller/provision"
	"tenon.sh/tenon/internal/controller/repair"
	"tenon.sh/tenon/internal/controller/reservation"
	"tenon.sh/tenon/internal/controller/starvation"
	"tenon.sh/tenon/internal/controller/status"
	"tenon.sh/tenon/internal/controller/termination"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/metrics"
	"tenon.sh/tenon/internal/state"
)

// nameSuffixLength is that of the API server's generated names.
const nameSuffixLength = 5

// Dependencies are the controllers' ways to the outside world.
type Dependencies struct {
	// Client reads from a cache with the indexes of package index; Reader bypasses it.
	Client   client.Client
	Reader   client.Reader
	Provider cloud.Provider
	Clock    clock.Clock
	Recorder *event.Recorder
	Log      *slog.Logger
	// Metrics may be nil. CloudName labels those of the provider.
	Metrics   *metrics.Metrics
	CloudName string
}

// Controllers are all of Tenon's reconcilers.
type Controllers struct {
	Provision    *provision.Reconciler
	Reservation  *reservation.Reconciler
	NodeClaim    *nodeclaim.Reconciler
	NodePool     *nodepool.Reconciler
	Disruption   *disruption.Reconciler
	Termination  *termination.Reconciler
	Garbage      *garbage.Reconciler
	DevicePlugin *deviceplugin.Reconciler
	Supply       *supply.Reconciler
	Starvation   *starvation.Reconciler
	Repair       *repair.Reconciler
	Status       *status.Reconciler
}

// NewControllers wires the reconcilers together. Nothing runs yet.
func NewControllers(d Dependencies, policy Policy) *Controllers {
	logger := func(name string) *slog.Logger { return d.Log.With("logger", name) }
	provider := supply.NewProvider(d.Provider, d.Client, d.Clock, logger("supply"))
	cloudFor := func(controller string) cloud.Provider { return d.Metrics.Provider(provider, d.CloudName, controller) }
	provisioner := &provision.Reconciler{
		Client: d.Client, Reader: d.Reader, Provider: cloudFor("provisioner"), Clock: d.Clock, Recorder: d.Recorder, Log: logger("provisioner"),
		Cluster:    state.New(policy.Taints, policy.Features, d.Clock),
		Reserve:    policy.Reservations,
		Batch:      &provision.Batch{Idle: policy.BatchIdle, Max: policy.BatchMax, Urgent: provider.Notice},
		Options:    policy.Plan,
		Metrics:    d.Metrics,
		NameSuffix: func() string { return rand.String(nameSuffixLength) },
	}
	return &Controllers{
		Provision: provisioner,
		Reservation: &reservation.Reconciler{
			Client: d.Client, Reader: d.Reader, Clock: d.Clock, Recorder: d.Recorder, Log: logger("reservation"),
			Cluster: provisioner.Cluster, Snapshot: provisioner.Snapshot, Taints: policy.Taints,
			Enabled: policy.Reservations, Timeout: policy.ReservationTimeout,
		},
		NodeClaim: &nodeclaim.Reconciler{
			Client: d.Client, Reader: d.Reader, Provider: cloudFor("nodeclaim"), Clock: d.Clock, Recorder: d.Recorder, Log: logger("nodeclaim"),
			Timeouts: policy.Timeouts, Taints: policy.Taints, RequireUnregisteredTaint: policy.RequireUnregisteredTaint, Devices: policy.Features.Devices,
		},
		NodePool: &nodepool.Reconciler{
			Client: d.Client, Reader: d.Reader, Provider: cloudFor("nodepool"), Clock: d.Clock, Recorder: d.Recorder, Log: logger("nodepool"),
		},
		Disruption: &disruption.Reconciler{
			Client: d.Client, Reader: d.Reader, Provider: cloudFor("disruption"), Clock: d.Clock, Recorder: d.Recorder, Log: logger("disruption"),
			NeededClaims: provisioner.NeededClaims, Provisioner: provisioner, Metrics: d.Metrics,
			Policy: disruption.Policy{
				Brakes: policy.Brakes, Plan: policy.Plan, SpotToSpot: policy.Gates.SpotToSpotConsolidation, Reservations: policy.Reservations,
				StaticPools: policy.Features.StaticPools, Buffers: policy.Features.Buffers,
			},
		},
		Termination: &termination.Reconciler{
			Client: d.Client, Reader: d.Reader, Provider: cloudFor("termination"), Clock: d.Clock, Recorder: d.Recorder, Log: logger("termination"),
			Brakes: policy.Brakes,
		},
		Garbage: &garbage.Reconciler{
			Client: d.Client, Reader: d.Reader, Provider: cloudFor("garbage"), Clock: d.Clock, Recorder: d.Recorder, Log: logger("garbage"),
		},
		DevicePlugin: &deviceplugin.Reconciler{
			Client: d.Client, Reader: d.Reader, Provider: cloudFor("deviceplugin"), Recorder: d.Recorder, Log: logger("deviceplugin"),
			Options: policy.DevicePlugin, Reservations: policy.Reservations,
		},
		Supply: &supply.Reconciler{Client: d.Client, Provider: provider, Recorder: d.Recorder, Log: logger("supply")},
		Repair: &repair.Reconciler{
			Client: d.Client, Provider: cloudFor("repair"), Clock: d.Clock, Recorder: d.Recorder, Log: logger("repair"), Enabled: policy.Gates.NodeRepair,
		},
		Status:     &status.Reconciler{Client: d.Client, View: provisioner.View, Features: policy.Features, Options: policy.Plan, Clock: d.Clock},
		Starvation: &starvation.Reconciler{Client: d.Client, Provider: cloudFor("starvation"), Clock: d.Clock, Recorder: d.Recorder},
	}
}

func (c *Controllers) setup(ctx context.Context, mgr manager.Manager) error {
	for _, controller := range []interface {
		SetupWithManager(context.Context, manager.Manager) error
	}{c.Provision, c.Reservation, c.NodeClaim, c.NodePool, c.Disruption, c.Termination, c.Garbage, c.DevicePlugin, c.Supply, c.Starvation, c.Repair, c.Status} {
		if err := controller.SetupWithManager(ctx, mgr); err != nil {
			return fmt.Errorf("starting %T: %w", controller, err)
		}
	}
	return nil
}
