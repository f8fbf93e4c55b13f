package cli

import (
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/operator"
)

// featureFlags turn on what Karpenter has off by default.
type featureFlags struct {
	gates     operator.Gates
	ignoreDRA bool
	spreads   spreadsFlag
}

func (f *featureFlags) declare(set *pflag.FlagSet) {
	set.Var(&f.gates, "feature-gates", "Name=true or Name=false, separated by commas")
	set.BoolVar(&f.ignoreDRA, "ignore-dra-requests", true, "launch no node for a pod with resource claims")
	set.Var(&f.spreads, "scheduler-config", "kube-scheduler's podTopologySpread.defaultConstraints, as YAML or JSON text")
}

func (f *featureFlags) features() ingest.Features {
	return ingest.Features{
		StaticPools:    f.gates.StaticCapacity,
		Overlays:       f.gates.NodeOverlay,
		Buffers:        f.gates.CapacityBuffer,
		Devices:        !f.ignoreDRA,
		DefaultSpreads: f.spreads,
	}
}

type spreadsFlag []corev1.TopologySpreadConstraint

func (*spreadsFlag) Type() string { return "text" }

func (*spreadsFlag) String() string { return "" }

func (s *spreadsFlag) Set(text string) (err error) {
	*s, err = ingest.ParseSchedulerConfig(text)
	return err
}
