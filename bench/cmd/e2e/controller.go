package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"tenon.sh/tenon/internal/sandbox"
)

// controller is a contender's process. It is never restarted: one that dies fails the run.
type controller struct {
	*sandbox.Process
	cmd       *exec.Cmd
	probePort string
	// metricsPort is empty for Karpenter.
	metricsPort string
}

func (t trial) startController(ctx context.Context, box *sandbox.Sandbox) (*controller, error) {
	port, err := sandbox.FreePort()
	if err != nil {
		return nil, err
	}
	metricsPort, err := sandbox.FreePort()
	if err != nil {
		return nil, err
	}
	// Both read settings from the environment, so they get none of the user's.
	environment := []string{"GOMAXPROCS=2"}
	cmd := exec.Command(t.programs.tenon, append(box.ControllerArgs(), "--catalog="+t.scenario.catalogPath, "--metrics-port="+metricsPort, "--enable-profiling")...)
	if t.contender.isKarpenter {
		if err := installCRDs(ctx, box, t.programs.karpenterModule); err != nil {
			return nil, err
		}
		// Karpenter sizes its workers by the CPU that it is told it has.
		cmd = exec.Command(t.programs.karpenter, "--instance-types-file-path="+t.scenario.catalogPath, "--disable-leader-election", "--cpu-requests=2000")
		environment, metricsPort = append(environment, "KUBECONFIG="+box.AdminKubeconfig()), ""
	}
	cmd.Args = append(cmd.Args, "--health-probe-port="+port, "--kube-client-qps=200", "--kube-client-burst=300")
	cmd.Env = environment

	if err := os.Remove(t.logPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	process, err := sandbox.StartProcess("the controller", cmd, t.logPath)
	if err != nil {
		return nil, err
	}
	return &controller{process, cmd, port, metricsPort}, nil
}

// installCRDs puts Karpenter's own definitions in the place of Tenon's.
func installCRDs(ctx context.Context, box *sandbox.Sandbox, module string) error {
	for _, directory := range []string{"pkg/apis/crds", "kwok/apis/crds"} {
		files, err := os.ReadDir(filepath.Join(module, directory))
		if err != nil {
			return err
		}
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(module, directory, file.Name()))
			if err != nil {
				return err
			}
			if err := box.Apply(ctx, string(text)); err != nil {
				return fmt.Errorf("%s: %w", file.Name(), err)
			}
		}
	}
	return nil
}

// usage is what a controller took from its start. An unknown peak is zero.
type usage struct {
	cpu       time.Duration
	peakBytes int64
}

// stop ends the controller.
func (c *controller) stop() usage {
	peak := peakBytes(c.PID())
	c.Kill()
	return usage{c.cmd.ProcessState.UserTime() + c.cmd.ProcessState.SystemTime(), peak}
}
