package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"tenon.sh/tenon/internal/awssim"
	"tenon.sh/tenon/internal/sandbox"
	"tenon.sh/tenon/internal/sandbox/binaries"
)

type sandboxOptions struct {
	kubeconfigOut      string
	catalog            string
	cloud, accountFile string
	account            *awssim.Account
	noController       bool
	installOnly        bool
	runFlags           []string
}

func newSandboxCommand() *cobra.Command {
	var o sandboxOptions
	cmd := &cobra.Command{
		Use:   "sandbox [flags] [-- flags for tenon run]",
		Short: "Try Tenon on a real control plane with a simulated cloud",
		Long: `Start etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback,
install the CRDs, and run Tenon on the simulated cloud. No container runs and
nothing costs money. Ctrl-C stops everything and removes its data.

With --cloud aws, Tenon's real AWS provider runs against a simulated account,
whose cluster is named tenon.

The control plane's programs come from KUBEBUILDER_ASSETS or PATH. If they are
not there they are installed once, in your cache directory.`,
		Example: `  tenon sandbox --kubeconfig-out sandbox.kubeconfig
  tenon sandbox -- --sim-boot-delay 30s --log-level debug
  tenon sandbox --cloud aws --aws-account account.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected argument %q: flags for tenon run go after --", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			o.runFlags = args
			ctx, stop := sandbox.UntilSignalled(cmd.Context())
			defer stop()
			if o.installOnly {
				return installControlPlane(ctx, cmd.OutOrStdout(), cmd.ErrOrStderr())
			}
			if err := o.check(); err != nil {
				return badInput(err)
			}
			return o.run(ctx, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfigOut, "kubeconfig-out", "", "write the administrator's kubeconfig to this `file` once all is ready")
	flags.StringVar(&o.catalog, "catalog", "", "take instance types and prices from this `file`")
	flags.StringVar(&o.cloud, "cloud", cloudSim, "sim, or aws for the AWS provider on a simulated account")
	flags.StringVar(&o.accountFile, "aws-account", "", "take the simulated account's subnets, images and faults from this `file`")
	flags.BoolVar(&o.noController, "no-controller", false, "leave Tenon out, so that you can run it yourself")
	flags.BoolVar(&o.installOnly, "install-only", false, "find or install the control plane's programs, print their paths and exit")
	cmd.MarkFlagsMutuallyExclusive("no-controller", "catalog")
	return cmd
}

func installControlPlane(ctx context.Context, out, progress io.Writer) error {
	paths, err := binaries.Ensure(ctx, progress)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		fmt.Fprintln(out, paths[name])
	}
	return nil
}

// check finds mistakes before the start, which may take minutes.
func (o *sandboxOptions) check() error {
	if o.noController && len(o.runFlags) > 0 {
		return errors.New("flags after -- are for the controller, which --no-controller leaves out")
	}
	for _, arg := range o.runFlags {
		if name, _, _ := strings.Cut(arg, "="); slices.Contains([]string{"--kubeconfig", "--cloud", "--health-probe-port"}, name) {
			return fmt.Errorf("the sandbox sets %s itself: to choose it, use --no-controller and start tenon run yourself", name)
		}
	}
	if err := o.chooseCloud(); err != nil {
		return err
	}
	if o.catalog != "" {
		if _, err := os.Stat(o.catalog); err != nil {
			return fmt.Errorf("--catalog: %w", err)
		}
	}
	if o.kubeconfigOut != "" {
		if err := sandbox.ClearKubeconfigPath(o.kubeconfigOut); err != nil {
			return fmt.Errorf("--kubeconfig-out: %w", err)
		}
	}
	return nil
}

func (o *sandboxOptions) chooseCloud() error {
	switch {
	case o.cloud == cloudSim && o.accountFile != "":
		return errors.New("--aws-account needs --cloud aws")
	case o.cloud == cloudSim:
		return nil
	case o.cloud != cloudAWS:
		return fmt.Errorf("--cloud %q is not known: use sim or aws", o.cloud)
	case o.catalog != "":
		return errors.New("--catalog is for --cloud sim: the simulated account has the built-in types and prices")
	case slices.ContainsFunc(o.runFlags, func(arg string) bool { return strings.HasPrefix(arg, "--cluster-name") }):
		return errors.New("the sandbox sets --cluster-name itself: to choose it, write `cluster: NAME` in a file for --aws-account")
	case o.accountFile == "":
		o.account = new(awssim.NewAccount(awssim.DefaultCluster))
		return nil
	}
	file, err := os.Open(o.accountFile)
	if err != nil {
		return fmt.Errorf("--aws-account: %w", err)
	}
	defer file.Close()
	account, err := awssim.ReadAccount(file)
	if err != nil {
		return fmt.Errorf("--aws-account %s: %w", o.accountFile, err)
	}
	o.account = &account
	return nil
}

func (o *sandboxOptions) run(ctx context.Context, out, progress io.Writer) (err error) {
	// Being asked to stop is the normal way out, during the start as well.
	unlessStopped := func(err error) error {
		select {
		case <-ctx.Done():
			return nil
		default:
			return err
		}
	}
	restarts := make(chan os.Signal, 1)
	signal.Notify(restarts, syscall.SIGUSR1)
	defer signal.Stop(restarts)
	s, err := sandbox.Start(ctx, sandbox.Options{Progress: progress, AWS: o.account})
	if err != nil {
		return unlessStopped(err)
	}
	defer func() { err = errors.Join(err, s.Stop()) }()

	if !o.noController {
		if err := o.startController(ctx, s); err != nil {
			return unlessStopped(err)
		}
	}
	kubeconfig := s.AdminKubeconfig()
	if o.kubeconfigOut != "" {
		if kubeconfig, err = filepath.Abs(o.kubeconfigOut); err != nil {
			return err
		}
		var remove func() error
		if remove, err = s.ExportKubeconfig(kubeconfig); err != nil {
			return fmt.Errorf("--kubeconfig-out: %w", err)
		}
		defer func() { err = errors.Join(err, remove()) }()
	}
	o.printUsage(out, s, kubeconfig)

	for {
		select {
		case <-ctx.Done():
			fmt.Fprintln(progress, "Stopping the sandbox")
			return nil
		case <-s.Done():
			return unlessStopped(s.Err())
		case <-restarts:
			fmt.Fprintln(progress, "Killing kube-apiserver and starting it again")
			if err := s.RestartAPIServer(ctx); err != nil {
				return unlessStopped(err)
			}
		}
	}
}

func (o *sandboxOptions) startController(ctx context.Context, s *sandbox.Sandbox) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	flags := o.runFlags
	if o.catalog != "" {
		flags = append([]string{"--catalog=" + o.catalog}, flags...)
	}
	return s.StartController(ctx, self, flags)
}

func (o *sandboxOptions) printUsage(out io.Writer, s *sandbox.Sandbox, kubeconfig string) {
	fmt.Fprintf(out, "\nThe sandbox is ready at %s. In another terminal:\n\n", s.Config().Host)
	fmt.Fprintf(out, "  export KUBECONFIG=%s\n", quoteForShell(kubeconfig))
	if _, err := exec.LookPath("kubectl"); err != nil && s.Kubectl() != "" {
		fmt.Fprintf(out, "  export PATH=%s:\"$PATH\"\n", quoteForShell(filepath.Dir(s.Kubectl())))
	}
	run := "tenon run --cloud sim"
	if account := s.AWS(); account != nil {
		fmt.Fprintf(out, "  export CLUSTER_NAME=%s SIMULATED_AWS=%s\n", o.account.Cluster, account.URL)
		run = "env -i " + strings.Join(account.Variables(), " ") + ` "$(command -v tenon)" run ` + strings.Join(s.CloudArgs(), " ")
	}
	if o.noController {
		fmt.Fprintf(out, "  %s --kubeconfig %s &\n", run, quoteForShell(s.TenonKubeconfig()))
	}
	fmt.Fprint(out, "  kubectl apply -f examples/    # in Tenon's repository, or your own manifests\n  kubectl get nodeclaims --watch\n\n")
	if s.Kubectl() != "" {
		fmt.Fprintf(out, "kubectl: %s\n", s.Kubectl())
	} else {
		fmt.Fprintln(out, "kubectl: not found beside the control plane or on PATH")
	}
	fmt.Fprintf(out, "Logs:    %s\nCtrl-C stops the sandbox and removes its data and logs.\n", s.LogDir())
}

func quoteForShell(word string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
