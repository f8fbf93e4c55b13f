package operator

import (
	"time"

	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud/aws"
	"tenon.sh/tenon/internal/controller/deviceplugin"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/taint"
)

// Config is everything that `tenon run` can be told.
type Config struct {
	Process Process
	Policy  Policy
	Sim     Sim
	// AWS is nil for the simulated cloud.
	AWS *AWS
}

// Process is how the program serves and coordinates.
type Process struct {
	BindAddress string
	// A port of 0 turns that server off.
	MetricsPort, HealthProbePort int
	Profiling                    bool
	// FewMetrics drops the series of each node, pod and pool.
	FewMetrics      bool
	Version, Commit string
	ShadowInterval  time.Duration

	DisableLeaderElection bool
	LeaseName             string
	LeaseNamespace        string
}

// Policy is how the controllers behave, on any cloud.
type Policy struct {
	BatchIdle, BatchMax      time.Duration
	Plan                     plan.Options
	Timeouts                 lifecycle.Timeouts
	RequireUnregisteredTaint bool
	Taints                   taint.Policy
	Reservations             bool
	// ReservationTimeout is the longest that a registered node stays reserved. Zero means the default.
	ReservationTimeout time.Duration
	Brakes             lifecycle.Brakes
	Gates              Gates
	Features           ingest.Features
	DevicePlugin       deviceplugin.Options
}

// Sim configures the simulated cloud.
type Sim struct {
	Catalog   *catalog.Catalog
	BootDelay time.Duration
}

// AWS configures the cloud of that name.
type AWS struct {
	Options           aws.Options
	InterruptionQueue string
	// RateFactor is how many times EC2's default request rates may be used.
	RateFactor float64
}
