package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/sandbox"
)

// A tenonProcess is `tenon run` as a child of the test, with no more rights than deploy/ gives it.
type tenonProcess struct {
	// excused is what was logged around a restart of the API server, which forbids everything until it has read its roles.
	excused string
	c       *cluster
	flags   []string
	logPath string
	process *sandbox.Process
	watched chan struct{}
}

// startTenon starts the controller with short batches and boots and no leader election, and waits until it is ready.
// Flags given here override those. The test fails if the controller exits unasked or is ever forbidden anything.
func (c *cluster) startTenon(flags ...string) *tenonProcess {
	c.t.Helper()
	p := &tenonProcess{c: c, flags: flags, logPath: filepath.Join(c.t.TempDir(), "tenon.log")}
	c.t.Cleanup(func() {
		if p.process == nil {
			return
		}
		p.kill()
		for line := range strings.Lines(strings.Replace(p.log(), p.excused, "", 1)) {
			if strings.Contains(strings.ToLower(line), "forbidden") {
				c.t.Errorf("the controller lacks a permission: %s", line)
				break
			}
		}
		if c.t.Failed() {
			c.t.Logf("the controller's log ends:\n%s", sandbox.LogTail(p.logPath, 100))
		}
	})
	p.start()
	return p
}

// tenonCommand returns the command that startTenon runs, for a test that expects it to refuse to start.
func (c *cluster) tenonCommand(flags ...string) *exec.Cmd {
	c.t.Helper()
	quick := []string{"--log-level=debug", "--batch-idle-duration=300ms", "--batch-max-duration=3s", "--sim-boot-delay=500ms"}
	return c.sandbox.ControllerCommand(tenonBinary(c.t), slices.Concat(quick, flags)...)
}

// start starts the controller again after kill. Flags given here are added to the earlier ones.
func (p *tenonProcess) start(flags ...string) {
	c := p.c
	c.t.Helper()
	p.flags = append(p.flags, flags...)
	cmd := c.tenonCommand(p.flags...)
	port, err := sandbox.FreePort()
	c.must(err)
	cmd.Args = append(cmd.Args, "--health-probe-port="+port)
	process, err := sandbox.StartProcess("tenon run", cmd, p.logPath)
	c.must(err)

	watched := make(chan struct{})
	p.process, p.watched = process, watched
	go func() {
		defer close(watched)
		<-process.Done()
		if !process.Killed() {
			c.t.Error(process.ExitError())
		}
	}()
	c.eventually("the controller to be ready", func() error { return sandbox.ProbeReady(c.t.Context(), port) })
}

// kill is kill -9. It returns once the process is gone.
func (p *tenonProcess) kill() {
	p.process.Kill()
	<-p.watched
}

func (p *tenonProcess) restart(flags ...string) {
	p.c.t.Helper()
	p.kill()
	p.start(flags...)
}

// log returns all that the controller has printed, across restarts.
func (p *tenonProcess) log() string {
	p.c.t.Helper()
	data, err := os.ReadFile(p.logPath)
	p.c.must(err)
	return string(data)
}

func (p *tenonProcess) waitForLog(text string) {
	p.c.t.Helper()
	p.c.eventually("a line in the controller's log", func() error {
		if !strings.Contains(p.log(), text) {
			return fmt.Errorf("none has %q", text)
		}
		return nil
	})
}

// restartAPIServer kills the API server under the running controller, and waits until settled has returned.
func (p *tenonProcess) restartAPIServer(settled func()) {
	p.c.t.Helper()
	before := len(p.log())
	p.c.must(p.c.sandbox.RestartAPIServer(p.c.t.Context()))
	settled()
	p.excused = p.log()[before:]
}

// waitForPlanning returns once the provisioner has planned from the present state and carried the plan out.
// Its verdict on a hopeless pod shows that a pass ran, and the verdict on a second that the first pass is over.
func (c *cluster) waitForPlanning() {
	c.t.Helper()
	for range 2 {
		probe := newPod("probe", "100000")
		probe.Name, probe.GenerateName = "", "probe-"
		c.create(probe)
		c.eventually("a planning pass", func() error {
			fromTenon := func(e *corev1.Event) bool { return e.Source.Component == event.Component }
			if !slices.ContainsFunc(c.events("FailedScheduling", probe.Name), fromTenon) {
				return errors.New("no verdict on " + probe.Name)
			}
			return nil
		})
		c.delete(probe)
	}
}
