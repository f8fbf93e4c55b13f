package cli

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/url"
	"time"

	"github.com/spf13/pflag"

	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/operator"
)

func declareAWSFlags(set *pflag.FlagSet, config *operator.AWS) {
	options := &config.Options
	set.StringVar(&options.ClusterName, "cluster-name", "", "the cluster's name, for tags and user data (required on AWS)")
	set.StringVar(&options.ClusterEndpoint, "cluster-endpoint", "", "the URL at which nodes reach the API server (default from EKS)")
	set.StringVar(&options.ClusterCABundle, "cluster-ca-bundle", "", "the cluster's certificate authority, as base64 of PEM (default the one that Tenon trusts)")
	set.BoolVar(&options.VersionFromEKS, "eks-control-plane", false, "take the Kubernetes version from EKS instead of the API server")
	set.BoolVar(&options.Inventory.Isolated, "isolated-vpc", false, "use the built-in on-demand prices, and delete no instance profile")
	declareMemoryOverhead(set, &options.Inventory)
	set.Var(&options.Inventory.Discounts, "family-discounts", "percentages off on-demand prices, such as m6i=28,*=20")
	set.Int64Var(&options.ReservedENIs, "reserved-enis", 0, "network interfaces that give no addresses to pods")
	set.StringVar(&config.InterruptionQueue, "interruption-queue", "", "name of the SQS queue that gets EC2's notices")
	set.BoolVar(&options.DisableDryRun, "disable-dry-run", false, "do not check a class's permissions with dry runs")
	set.BoolVar(&options.ZonalShift, "enable-zonal-shift", false, "keep out of zones that the cluster's traffic is shifted away from")
	set.DurationVar(&options.ImageRefresh, "ami-refresh-interval", time.Minute, "how often a class's images are looked up")
	set.DurationVar(&options.SubnetRefresh, "subnet-refresh-interval", time.Minute, "how often a class's subnets are looked up")
	set.Float64Var(&config.RateFactor, "ec2-rate-factor", 1, "how many times EC2's default request rates Tenon may use")
}

func declareMemoryOverhead(set *pflag.FlagSet, options *inventory.Options) {
	set.Float64Var(&options.MemoryOverhead, "vm-memory-overhead-percent", 0.075, "the fraction of an instance's memory that its OS never sees")
}

func checkMemoryOverhead(fraction float64) error {
	if fraction >= 0 && fraction < 1 {
		return nil
	}
	return fmt.Errorf("--vm-memory-overhead-percent is %v: despite its name it is a fraction, such as 0.075", fraction)
}

func checkAWSFlags(config *operator.AWS) error {
	options := config.Options
	endpoint, endpointErr := url.Parse(options.ClusterEndpoint)
	_, bundleErr := base64.StdEncoding.DecodeString(options.ClusterCABundle)
	switch {
	case options.ClusterName == "":
		return errors.New("--cluster-name is required with --cloud aws")
	case options.ClusterEndpoint != "" && (endpointErr != nil || !endpoint.IsAbs() || endpoint.Hostname() == ""):
		return fmt.Errorf("--cluster-endpoint %q is not a URL such as https://example.eks.amazonaws.com", options.ClusterEndpoint)
	case bundleErr != nil:
		return fmt.Errorf("--cluster-ca-bundle must be base64, as in a kubeconfig: %w", bundleErr)
	case options.ReservedENIs < 0:
		return fmt.Errorf("--reserved-enis is %d: it must not be negative", options.ReservedENIs)
	case min(options.ImageRefresh, options.SubnetRefresh) < time.Minute:
		return errors.New("--ami-refresh-interval and --subnet-refresh-interval must be at least 1m")
	case config.RateFactor <= 0 || math.IsNaN(config.RateFactor):
		return fmt.Errorf("--ec2-rate-factor is %v: it must be above zero", config.RateFactor)
	default:
		return checkMemoryOverhead(options.Inventory.MemoryOverhead)
	}
}
