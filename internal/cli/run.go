package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud/sim"
	plugincontroller "tenon.sh/tenon/internal/controller/deviceplugin"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/operator"
	"tenon.sh/tenon/internal/taint"
)

const cloudSim, cloudAWS = "sim", "aws"

// runFlags are the flags of `tenon run`; most land straight in the operator's configuration.
type runFlags struct {
	config operator.Config
	aws    operator.AWS

	cluster        clusterFlags
	cloud, catalog string
	qps, burst     int
	shadow         bool
	log            logFlags
	features       featureFlags
	memoryLimit    int64
}

func newRunCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run --cloud CLOUD",
		Short: "Autoscale a cluster",
		Long: `Run the controller: launch nodes for pending pods, bring them in, and replace or remove them
when they are empty, drifted or dearer than need be.

Each flag but --kubeconfig and --context can also be set by its name in upper case
with underscores, as LOG_LEVEL for --log-level. The flag wins.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, err := flags.complete(cmd.Flags())
			if err != nil {
				return badInput(err)
			}
			log, closeLog, err := flags.log.open(cmd.OutOrStdout(), cmd.ErrOrStderr())
			if err != nil {
				return badInput(err)
			}
			defer closeLog()
			if flags.memoryLimit > 0 {
				debug.SetMemoryLimit(flags.memoryLimit / 10 * 9)
			}
			if flags.shadow {
				return operator.Shadow(cmd.Context(), cluster, flags.config, log)
			}
			return operator.Run(cmd.Context(), cluster, flags.config, log)
		},
	}
	flags.declare(command.Flags())
	completeWith(command, "cloud", cloudAWS, cloudSim)
	completeWith(command, "nvidia-device-plugin", "off", "tolerate", "manage")
	return command
}

func (f *runFlags) declare(set *pflag.FlagSet) {
	set.StringVar(&f.cloud, "cloud", "", "where nodes come from: aws or sim (required)")
	f.cluster.declare(set)
	set.BoolVar(&f.shadow, "shadow", false, "write nothing: only log and export what Tenon would do and save")
	set.DurationVar(&f.config.Process.ShadowInterval, "shadow-interval", 30*time.Second, "the time between plans under --shadow")
	set.IntVar(&f.qps, "kube-client-qps", 200, "requests a second to the API server")
	set.IntVar(&f.burst, "kube-client-burst", 300, "requests in a burst to the API server")
	f.log.declare(set)
	f.features.declare(set)
	set.Int64Var(&f.memoryLimit, "memory-limit", -1, "the container's limit in `bytes`; garbage is collected harder from 90% of it")
	declareUnusedFlags(set)

	process := &f.config.Process
	set.StringVar(&process.BindAddress, "bind-address", "", "address of the metrics and health servers (default all addresses in a pod, else loopback)")
	set.IntVar(&process.MetricsPort, "metrics-port", 8080, "port of /metrics; 0 turns it off")
	set.IntVar(&process.HealthProbePort, "health-probe-port", 8081, "port of /healthz and /readyz; 0 turns it off")
	set.BoolVar(&process.Profiling, "enable-profiling", false, "serve /debug/pprof/ on the metrics port")
	set.BoolVar(&process.FewMetrics, "disable-cluster-state-observability", false, "drop the metrics of each node, pod and pool, and the metrics and events of conditions")
	set.BoolVar(&process.DisableLeaderElection, "disable-leader-election", false, "act without holding the lease; safe only with one replica")
	set.StringVar(&process.LeaseName, "leader-election-name", "karpenter-leader-election", "name of the lease")
	set.StringVar(&process.LeaseNamespace, "leader-election-namespace", "", "namespace of the lease (default the pod's own, else kube-system)")

	policy := &f.config.Policy
	set.DurationVar(&policy.BatchIdle, "batch-idle-duration", time.Second, "plan once no pod has become pending for this long")
	set.DurationVar(&policy.BatchMax, "batch-max-duration", 10*time.Second, "plan at the latest this long after the first pending pod")
	declarePlannerFlags(set, &policy.Plan)
	set.DurationVar(&policy.Timeouts.Launch, "launch-timeout", lifecycle.DefaultLaunchTimeout, "delete a NodeClaim that has no instance at this age")
	set.DurationVar(&policy.Timeouts.Registration, "registration-timeout", lifecycle.DefaultRegistrationTimeout, "delete a NodeClaim that has no registered Node at this age")
	set.DurationVar(&policy.Timeouts.Initialization, "initialization-timeout", lifecycle.DefaultInitializationTimeout, "replace a node that is not initialized this long after it registered")
	set.StringSliceVar(&policy.Taints.StartupPrefixes, "startup-taint-prefix", nil, "treat a taint whose key begins with this as a startup taint (repeatable)")
	set.DurationVar(&policy.Taints.Grace, "undeclared-taint-grace", taint.DefaultGrace, "how long after registration planning looks through a taint that no pool declares")
	set.BoolVar(&policy.Reservations, "reservations", true, "keep new nodes for the pods that were planned there, with a taint and tolerations")
	set.DurationVar(&policy.ReservationTimeout, "reservation-timeout", lifecycle.DefaultReservationTimeout, "lift a reservation at the latest this long after its node registered")
	set.BoolVar(&policy.RequireUnregisteredTaint, "require-unregistered-taint", false, "refuse and replace a Node that joins without karpenter.sh/unregistered:NoExecute")
	set.Var(&policy.Brakes.Mode, "disruption", "which nodes may be removed by choice: off, empty or all")
	set.IntVar(&policy.Brakes.EvictionsPerMinute, "max-evictions-per-minute", 0, "cap on the evictions from nodes that leave by choice; 0 for none")
	policy.DevicePlugin.Mode = plugincontroller.Off
	set.Var(&policy.DevicePlugin.Mode, "nvidia-device-plugin", "off, tolerate (add the GPU pools' taints to the installed plugin) or manage (install it)")
	set.StringVar(&policy.DevicePlugin.Image, "nvidia-device-plugin-image", deviceplugin.DefaultImage, "image of the plugin under --nvidia-device-plugin=manage")

	declareAWSFlags(set, &f.aws)
	set.StringVar(&f.catalog, "catalog", "", "file of instance types and prices for the simulated cloud (default built in)")
	set.StringVar(&f.catalog, "instance-types-file-path", "", "the name of --catalog in Karpenter's KWOK controller")
	set.DurationVar(&f.config.Sim.BootDelay, "sim-boot-delay", sim.DefaultBootDelay, "time from a simulated launch until its Node appears")
}

// complete checks the flags, fills in what follows from them, and finds the cluster.
func (f *runFlags) complete(set *pflag.FlagSet) (*rest.Config, error) {
	if err := errors.Join(applyEnvironment(set, os.LookupEnv), checkNumbers(set)); err != nil {
		return nil, err
	}
	f.config.Policy.Gates, f.config.Policy.Features = f.features.gates, f.features.features()
	for _, prefix := range f.config.Policy.Taints.StartupPrefixes {
		if len(validation.IsQualifiedName(prefix+"x")) > 0 {
			return nil, fmt.Errorf("--startup-taint-prefix %q can begin no taint's key; write one such as example.com/, with no wildcard, value or effect", prefix)
		}
	}
	if err := f.chooseCloud(); err != nil {
		return nil, err
	}
	if image := f.config.Policy.DevicePlugin.Image; image == "" || strings.ContainsFunc(image, unicode.IsSpace) {
		return nil, fmt.Errorf("--nvidia-device-plugin-image %q is not an image such as %s", image, deviceplugin.DefaultImage)
	}
	var err error
	if f.config.Sim.Catalog, err = catalog.Load(f.catalog); err != nil {
		return nil, err
	}

	if err := completeProcess(&f.config.Process); err != nil {
		return nil, err
	}
	cluster, err := f.cluster.config()
	if err != nil {
		return nil, err
	}
	cluster.QPS, cluster.Burst = float32(f.qps), f.burst
	return cluster, nil
}

func (f *runFlags) chooseCloud() error {
	switch f.cloud {
	case cloudSim:
	case cloudAWS:
		if f.catalog != "" {
			return errors.New("--catalog is for --cloud sim: on AWS, types and prices come from the account")
		}
		if err := checkAWSFlags(&f.aws); err != nil {
			return err
		}
		f.config.AWS = &f.aws
	case "":
		return errors.New("--cloud is required: pass --cloud aws, or --cloud sim for the simulated cloud")
	default:
		return fmt.Errorf("--cloud %q is not known: pass --cloud aws, or --cloud sim for the simulated cloud", f.cloud)
	}
	return nil
}

// completeProcess fills in the defaults that depend on whether Tenon runs in a pod.
func completeProcess(process *operator.Process) error {
	namespace := podNamespace()
	if namespace == "" {
		process.BindAddress = cmp.Or(process.BindAddress, "127.0.0.1")
	}
	process.LeaseNamespace = cmp.Or(process.LeaseNamespace, namespace, "kube-system")
	if len(validation.IsDNS1123Subdomain(process.LeaseName)) > 0 {
		return fmt.Errorf("--leader-election-name %q is not a name such as karpenter-leader-election", process.LeaseName)
	}
	if len(validation.IsDNS1123Label(process.LeaseNamespace)) > 0 {
		return fmt.Errorf("--leader-election-namespace %q is not a namespace such as kube-system", process.LeaseNamespace)
	}
	process.Version, process.Commit = version(), commit()
	return nil
}

// podNamespace returns the namespace of the ServiceAccount that Kubernetes has mounted, or "" outside a pod.
func podNamespace() string {
	namespace, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(namespace))
}
