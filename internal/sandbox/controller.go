package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"
)

// ControllerLog is the name under which LogPath finds the controller's log.
const ControllerLog = "tenon"

// ControllerArgs returns the arguments that run Tenon against this sandbox and its cloud, under its own
// ServiceAccount and with no listener. Flags added after them override them.
func (s *Sandbox) ControllerArgs() []string {
	return slices.Concat([]string{"run"}, s.CloudArgs(), []string{
		"--kubeconfig=" + s.TenonKubeconfig(),
		"--bind-address=" + loopback, "--metrics-port=0", "--health-probe-port=0",
		// There is one replica, and after a kill it should not have to wait out its own lease.
		"--disable-leader-election",
	})
}

// StartController runs the tenon binary with ControllerArgs and flags, and returns once it is ready. Until Stop it
// is started again whenever it ends, as a Deployment would do; if it cannot get ready again, the sandbox fails.
func (s *Sandbox) StartController(ctx context.Context, binary string, flags []string) error {
	fmt.Fprintln(s.options.Progress, "Starting Tenon")
	p, err := s.launchController(ctx, binary, flags)
	if err != nil {
		return err
	}
	select {
	case <-p.Done():
		return p.ExitError()
	default:
	}
	s.background.Go(func() {
		for {
			select {
			case <-s.life.Done():
				p.Kill()
				return
			case <-p.Done():
			}
			fmt.Fprintf(s.options.Progress, "Tenon stopped (%s); starting it again\n", p.cmd.ProcessState)
			var err error
			if p, err = s.launchController(s.life, binary, flags); err != nil {
				s.end(err)
				return
			}
		}
	})
	return nil
}

// launchController returns a controller that is ready, or that a signal ended on its way there.
func (s *Sandbox) launchController(ctx context.Context, binary string, flags []string) (*Process, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	p, err := StartProcess("tenon run", s.ControllerCommand(binary, append([]string{"--health-probe-port=" + port}, flags...)...), s.LogPath(ControllerLog))
	if err != nil {
		return nil, err
	}
	var exit error
	err = s.await(ctx, "tenon run", func(ctx context.Context) error {
		select {
		case <-p.Done():
			if p.ExitCode() >= 0 {
				exit = p.ExitError()
			}
			return nil
		default:
			return ProbeReady(ctx, port)
		}
	})
	if err != nil {
		p.Kill()
		return nil, err
	}
	return p, exit
}

// ProbeReady returns nil if the controller whose health probes are on this loopback port says that it is ready.
func ProbeReady(ctx context.Context, port string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(loopback, port)+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", request.URL, response.Status)
	}
	return nil
}
