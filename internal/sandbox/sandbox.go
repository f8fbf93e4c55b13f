// Package sandbox runs a real Kubernetes control plane on loopback, with Tenon's CRDs and RBAC installed and a
// simulated kubelet for its nodes. All its state is in one temporary directory.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api"
	"tenon.sh/tenon/internal/awssim"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/sandbox/binaries"
)

const (
	// startTimeout bounds each wait. It is long for the sake of busy machines: a component that dies ends the wait at once.
	startTimeout = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Options say what to start. The zero value is a whole cluster.
type Options struct {
	// APIServerOnly leaves out the scheduler, the controller manager and the kubelet. Pods then need no
	// ServiceAccount, and new Nodes get no not-ready taint.
	APIServerOnly bool
	// AndScheduler adds the scheduler to APIServerOnly.
	AndScheduler bool
	// AWS, if set, is an account to simulate. The controller then uses the AWS provider.
	AWS *awssim.Account
	// ShortLived trades memory for a quicker start, by collecting the components' garbage less often.
	ShortLived bool
	// Progress, if set, is told of each step.
	Progress io.Writer
}

// A Sandbox is a running control plane. Stop and RestartAPIServer must not be called concurrently.
type Sandbox struct {
	options  Options
	binaries binaries.Paths
	dir      string
	port     string

	config    *rest.Config
	clientset kubernetes.Interface
	client    client.WithWatch
	aws       *awssim.Server

	// life ends at Stop, or when a component dies, which is then its cause.
	life       context.Context
	end        context.CancelCauseFunc
	background sync.WaitGroup
	processes  []*Process
	apiServer  *Process
}

// Start returns a sandbox that is ready for use. ctx bounds the start alone: the sandbox runs until Stop.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	paths, err := binaries.Ensure(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	s := &Sandbox{options: options, binaries: paths}
	if s.dir, err = os.MkdirTemp(temp, "tenon-sandbox-"); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context) error {
	if err := s.prepare(); err != nil {
		return err
	}
	fmt.Fprintln(s.options.Progress, "Starting etcd and kube-apiserver")
	if err := s.startEtcd(ctx); err != nil {
		return err
	}
	if err := s.startAPIServer(ctx); err != nil {
		return err
	}
	// The CRDs come before the controller manager, whose garbage collector is slow to notice new kinds.
	fmt.Fprintln(s.options.Progress, "Installing the CRDs and RBAC")
	if err := s.install(ctx); err != nil {
		return err
	}
	if s.options.AWS != nil {
		if err := s.startAWS(); err != nil {
			return err
		}
	}
	if s.options.APIServerOnly {
		if !s.options.AndScheduler {
			return nil
		}
		_, err := s.run(binaries.Scheduler, clientArgs())
		return err
	}
	fmt.Fprintln(s.options.Progress, "Starting kube-scheduler, kube-controller-manager and the simulated kubelet")
	if _, err := s.run(binaries.Scheduler, clientArgs()); err != nil {
		return err
	}
	if err := s.startKubelet(); err != nil {
		return err
	}
	return s.startControllerManager(ctx)
}

func (s *Sandbox) prepare() (err error) {
	if err := os.Mkdir(s.LogDir(), 0o700); err != nil {
		return err
	}
	if s.port, err = FreePort(); err != nil {
		return err
	}
	if err := s.writeCredentials(); err != nil {
		return err
	}
	if s.clientset, err = kubernetes.NewForConfig(s.config); err != nil {
		return err
	}
	s.client, err = NewClient(s.config)
	return err
}

// NewClient returns an uncached client that knows Tenon's kinds.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	// Left without a logger, controller-runtime prints a stack trace once the process is 30 seconds old.
	return client.NewWithWatch(config, client.Options{Scheme: api.NewScheme(), Log: logr.FromSlogHandler(slog.DiscardHandler)})
}

// run starts a component whose death fails the sandbox.
func (s *Sandbox) run(name string, args []string) (*Process, error) {
	cmd := exec.Command(s.binaries[name], args...)
	cmd.Dir = s.dir
	// The user's ETCD_* and proxy settings are meant for other servers.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir}
	if s.options.ShortLived {
		cmd.Env = append(cmd.Env, "GOGC=400")
	}
	p, err := StartProcess(name, cmd, s.LogPath(name))
	if err != nil {
		return nil, err
	}
	s.processes = append(s.processes, p)
	s.background.Go(func() {
		<-p.Done()
		if !p.Killed() {
			s.end(p.ExitError())
		}
	})
	return p, nil
}

func (s *Sandbox) startKubelet() error {
	log, err := openLog(s.LogPath("kubelet"))
	if err != nil {
		return err
	}
	s.background.Go(func() {
		defer log.Close()
		if err := kubelet.Run(s.life, s.config, slog.New(slog.NewTextHandler(log, nil))); err != nil {
			s.end(fmt.Errorf("the simulated kubelet stopped: %w", err))
		}
	})
	return nil
}

// RestartAPIServer kills the API server and returns once a new one is ready, with the same address and data.
func (s *Sandbox) RestartAPIServer(ctx context.Context) error {
	s.apiServer.Kill()
	return s.startAPIServer(ctx)
}

// Stop ends every component and removes the sandbox's directory. It is safe to repeat.
func (s *Sandbox) Stop() error {
	s.end(nil)
	// The data is about to be removed, so a graceful stop would only cost time.
	for _, p := range slices.Backward(s.processes) {
		p.Kill()
	}
	s.background.Wait()
	return os.RemoveAll(s.dir)
}

// Done is closed when a component dies, or at Stop.
func (s *Sandbox) Done() <-chan struct{} { return s.life.Done() }

// Err describes the component that died. It is nil if none has.
func (s *Sandbox) Err() error {
	if err := context.Cause(s.life); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// Config returns the administrator's connection settings, with no client-side rate limit.
func (s *Sandbox) Config() *rest.Config { return rest.CopyConfig(s.config) }

// Client returns an uncached client with the administrator's rights, which knows Tenon's kinds.
func (s *Sandbox) Client() client.WithWatch { return s.client }

// AdminKubeconfig returns the path of a kubeconfig that may do anything.
func (s *Sandbox) AdminKubeconfig() string { return s.path(adminKubeconfig) }

// TenonKubeconfig returns the path of a kubeconfig for Tenon's ServiceAccount.
func (s *Sandbox) TenonKubeconfig() string { return s.path(tenonKubeconfig) }

// Kubectl returns the path of kubectl, or "" if the machine's own control plane came without one.
func (s *Sandbox) Kubectl() string { return s.binaries[binaries.Kubectl] }

// LogDir returns the directory that holds a log for each component.
func (s *Sandbox) LogDir() string { return s.path("logs") }

// LogPath returns the path of a component's log.
func (s *Sandbox) LogPath(name string) string { return filepath.Join(s.LogDir(), name+".log") }

func (s *Sandbox) path(name string) string { return filepath.Join(s.dir, name) }
