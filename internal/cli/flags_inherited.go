package cli

import "github.com/spf13/pflag"

// declareUnusedFlags adds those of Karpenter's that mean nothing to Tenon. A Deployment that has them must still start.
func declareUnusedFlags(set *pflag.FlagSet) {
	const unused = "accepted for Karpenter's sake, and unused"
	set.Int64("cpu-requests", 1000, unused)
	set.Bool("disable-controller-warmup", true, unused)
	set.String("karpenter-service", "", unused)
	set.String("aws-feature-gates", "", unused)
	set.StringSlice("log-error-output-paths", []string{"stderr"}, unused)
}
