package cli

import (
	"log/slog"
	"runtime/debug"

	"github.com/spf13/pflag"

	"tenon.sh/tenon/internal/operator"
)

// inheritedFlags are those of Karpenter's that steer none of Tenon's controllers. A Deployment that has them must still start.
type inheritedFlags struct {
	memoryLimit     int64
	ignoreDRA       bool
	schedulerConfig string
}

func (f *inheritedFlags) declare(set *pflag.FlagSet) {
	set.Int64Var(&f.memoryLimit, "memory-limit", -1, "the container's limit in `bytes`; garbage is collected harder from 90% of it")
	set.BoolVar(&f.ignoreDRA, "ignore-dra-requests", true, "pods with resource claims get no node; false is not supported")
	set.StringVar(&f.schedulerConfig, "scheduler-config", "", "not supported: default topology spreads are not applied")
	const unused = "accepted for Karpenter's sake, and unused"
	set.Int64("cpu-requests", 1000, unused)
	set.Bool("disable-controller-warmup", true, unused)
	set.String("karpenter-service", "", unused)
	set.String("aws-feature-gates", "", unused)
}

// apply warns of each thing that was asked for and will not happen.
func (f *inheritedFlags) apply(gates operator.Gates, log *slog.Logger) {
	if f.memoryLimit > 0 {
		debug.SetMemoryLimit(f.memoryLimit / 10 * 9)
	}
	if !f.ignoreDRA {
		log.Warn("--ignore-dra-requests=false is not supported: pods with resource claims get no node")
	}
	if f.schedulerConfig != "" {
		log.Warn("--scheduler-config is not supported: default topology spreads are not planned for")
	}
	for _, gate := range gates.Unsupported {
		log.Warn("a feature gate is not supported, and has no effect", "gate", gate)
	}
}
