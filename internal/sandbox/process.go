package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
)

// A Process is a child that writes to a log file. It has its own process group, so a terminal's Ctrl-C reaches only
// the parent, and on Linux it dies with the parent however that ends.
type Process struct {
	name    string
	logPath string
	cmd     *exec.Cmd
	killed  atomic.Bool
	done    chan struct{}
}

// StartProcess starts cmd, appending its output to the file logPath. Errors call it by name.
func StartProcess(name string, cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := openLog(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, childAttributes()

	p := &Process{name: name, logPath: logPath, cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the death signal when the thread that forked ends, so hold that thread for the child's life.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ExitError reports the outcome
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Kill sends SIGKILL and waits for the process to end. It is safe to repeat.
func (p *Process) Kill() {
	p.killed.Store(true)
	_ = p.cmd.Process.Kill() // fails only if it has already ended
	<-p.done
}

// Stop sends a signal that asks the process to end, and returns its ExitCode.
func (p *Process) Stop(signal os.Signal) int {
	p.killed.Store(true)
	_ = p.cmd.Process.Signal(signal) // fails only if it has already ended
	return p.ExitCode()
}

// Killed reports whether Kill or Stop was called.
func (p *Process) Killed() bool { return p.killed.Load() }

// ExitCode waits for the process to end, and returns its status, or -1 if a signal ended it.
func (p *Process) ExitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// ExitError waits for the process to end, and describes how it did, with its last words.
func (p *Process) ExitError() error {
	<-p.done
	return fmt.Errorf("%s stopped (%s); its log ends:\n%s", p.name, p.cmd.ProcessState, LogTail(p.logPath, 15))
}

// LogTail returns the last lines of a log file, indented.
func LogTail(path string, lines int) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return "  " + err.Error()
	}
	all := strings.Split(strings.TrimRight(string(data), "\n"), "\n")
	return "  " + strings.Join(all[max(0, len(all)-lines):], "\n  ")
}

func openLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}
