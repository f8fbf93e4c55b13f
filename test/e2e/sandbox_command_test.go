package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"tenon.sh/tenon/internal/sandbox"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
)

func TestSandboxCommand(t *testing.T) {
	t.Parallel()
	s := startSandboxCommand(t, "--", "--sim-boot-delay=100ms", "--batch-idle-duration=100ms")
	s.waitForOutput("The sandbox is ready")
	c := s.connect()

	s.signal(s.child(" run "), syscall.SIGKILL)
	s.waitForOutput("starting it again")
	c.create(newNodeClass(), newPool("default"), newDeployment("web", 2, "1"))
	c.waitForRunning("web", 2)

	children := s.children()
	if len(children) != 5 {
		t.Errorf("want four servers and the controller, got %v", children)
	}
	s.signal(s.process.PID(), syscall.SIGTERM)
	s.waitForExit(true)
	s.waitForDeathOf(children)
}

func TestSandboxCommandInterruptedDuringStart(t *testing.T) {
	t.Parallel()
	s := startSandboxCommand(t)
	s.child("kube-apiserver ")
	children := s.children()
	s.signal(s.process.PID(), syscall.SIGINT)
	s.waitForExit(true)
	s.waitForDeathOf(children)
}

func TestSandboxCommandReportsADeadComponent(t *testing.T) {
	t.Parallel()
	s := startSandboxCommand(t, "--no-controller")
	s.waitForOutput("The sandbox is ready")
	children := s.children()
	if len(children) != 4 {
		t.Errorf("want only the four servers, got %v", children)
	}
	s.signal(s.child("kube-scheduler "), syscall.SIGKILL)
	s.waitForExit(false)
	s.waitForOutput("kube-scheduler stopped (signal: killed)")
	s.waitForDeathOf(children)
}

func TestSandboxCommandKilled(t *testing.T) {
	t.Parallel()
	s := startSandboxCommand(t)
	s.child("kube-apiserver ")
	children := s.children()
	s.process.Kill()
	if runtime.GOOS != "linux" { // only Linux ends a child with its parent
		for pid := range children {
			s.signal(pid, syscall.SIGKILL)
		}
	}
	s.waitForDeathOf(children)
}

func TestSandboxCommandRefusesMistakes(t *testing.T) {
	t.Parallel()
	precious := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(precious, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"is not a sandbox's kubeconfig": {"--kubeconfig-out", precious},
		"--catalog: stat":               {"--catalog", precious + ".json"},
		"go after --":                   {"debug"},
		"--no-controller leaves out":    {"--no-controller", "--", "--log-level=debug"},
		"the sandbox sets --kubeconfig": {"--", "--kubeconfig=" + precious},
	} {
		s := startSandboxCommand(t, args...)
		s.waitForExit(false)
		s.waitForOutput(want)
	}
	if data, _ := os.ReadFile(precious); string(data) != "precious" {
		t.Errorf("the user's file now holds %q", data)
	}
}

// A sandboxCommand is `tenon sandbox`, with a temporary directory of its own in which it also puts its kubeconfig.
type sandboxCommand struct {
	t                        *testing.T
	process                  *sandbox.Process
	temp, kubeconfig, output string
}

func startSandboxCommand(t *testing.T, args ...string) *sandboxCommand {
	t.Helper()
	s := &sandboxCommand{t: t, temp: t.TempDir(), output: filepath.Join(t.TempDir(), "output")}
	s.kubeconfig = filepath.Join(s.temp, "kubeconfig")
	cmd := exec.Command(tenonBinary(t), append([]string{"sandbox", "--kubeconfig-out", s.kubeconfig}, args...)...)
	cmd.Env = append(os.Environ(), "TMPDIR="+s.temp)
	var err error
	if s.process, err = sandbox.StartProcess("tenon sandbox", cmd, s.output); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			logs, _ := filepath.Glob(filepath.Join(s.temp, "*", "logs", sandbox.ControllerLog+".log"))
			for _, log := range append(logs, s.output) {
				t.Logf("%s ends:\n%s", filepath.Base(log), sandbox.LogTail(log, 40))
			}
		}
		_ = cmd.Process.Signal(syscall.SIGTERM) // it has ended already, unless the test failed
		<-s.process.Done()
	})
	return s
}

// connect returns a cluster that uses the exported kubeconfig, and has neither a sandbox nor a history.
func (s *sandboxCommand) connect() *cluster {
	s.t.Helper()
	c := &cluster{t: s.t}
	config, err := clientcmd.BuildConfigFromFlags("", s.kubeconfig)
	c.must(err)
	config.QPS = -1
	c.client, err = sandbox.NewClient(config)
	c.must(err)
	return c
}

func (s *sandboxCommand) exited() bool {
	select {
	case <-s.process.Done():
		return true
	default:
		return false
	}
}

func (s *sandboxCommand) waitForOutput(text string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, fmt.Sprintf("the output %q", text), func() error {
		exited := s.exited()
		if data, err := os.ReadFile(s.output); err != nil || strings.Contains(string(data), text) {
			return err
		}
		if exited {
			s.t.Fatalf("the command ended without printing %q", text)
		}
		return errors.New("it has not come")
	})
}

// waitForExit also checks that the command has removed its data and its kubeconfig.
func (s *sandboxCommand) waitForExit(wantSuccess bool) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, "the command to end", func() error {
		if !s.exited() {
			return errors.New("it still runs")
		}
		return nil
	})
	if code := s.process.ExitCode(); code < 0 || (code == 0) != wantSuccess {
		s.t.Errorf("exit status %d, want success=%v", code, wantSuccess)
	}
	if left, _ := os.ReadDir(s.temp); len(left) > 0 {
		s.t.Errorf("left behind: %v", left)
	}
}

func (s *sandboxCommand) signal(pid int, signal os.Signal) {
	s.t.Helper()
	process, err := os.FindProcess(pid)
	if err == nil {
		err = process.Signal(signal)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// children maps the ids of the command's children to their command lines.
func (s *sandboxCommand) children() map[int]string {
	s.t.Helper()
	return s.livingProcesses(func(_, parent int) bool { return parent == s.process.PID() })
}

// child waits for a child whose command line contains text, and returns its id.
func (s *sandboxCommand) child(text string) (id int) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, "the child "+text, func() error {
		children := s.children()
		for pid, command := range children {
			if strings.Contains(command, text) {
				id = pid
				return nil
			}
		}
		return fmt.Errorf("there are only %v", children)
	})
	return id
}

func (s *sandboxCommand) waitForDeathOf(processes map[int]string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, "the children to end", func() error {
		if alive := s.livingProcesses(func(pid, _ int) bool { return processes[pid] != "" }); len(alive) > 0 {
			return fmt.Errorf("still running: %v", alive)
		}
		return nil
	})
}

func (s *sandboxCommand) livingProcesses(wanted func(pid, parent int) bool) map[int]string {
	s.t.Helper()
	out, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Output()
	if err != nil {
		s.t.Fatalf("ps: %v", err)
	}
	found := map[int]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if len(fields) < 4 || strings.HasPrefix(fields[2], "Z") {
			continue
		}
		pid, _ := strconv.Atoi(fields[0])
		if parent, _ := strconv.Atoi(fields[1]); wanted(pid, parent) {
			found[pid] = strings.Join(fields[3:], " ")
		}
	}
	return found
}
