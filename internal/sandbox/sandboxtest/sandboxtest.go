// Package sandboxtest gives a test a real control plane of its own.
package sandboxtest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"tenon.sh/tenon/internal/sandbox"
)

// Timeout is how long Eventually waits. Only a failing test pays for it, so it allows for a busy machine.
const Timeout = 90 * time.Second

const pollInterval = 100 * time.Millisecond

// Options say what to start. The zero value is a whole cluster.
type Options = sandbox.Options

// Start starts a sandbox that lasts as long as the test; see its Config and Client methods. The test fails if a
// component dies, and a failed test shows the end of each log.
func Start(t testing.TB, options Options) *sandbox.Sandbox {
	t.Helper()
	// Without a logger, controller-runtime prints a stack trace. Only the first call counts.
	ctrllog.SetLogger(logr.Discard())
	options.ShortLived = true
	s, err := sandbox.Start(t.Context(), options)
	if err != nil {
		t.Fatalf("starting the sandbox: %v", err)
	}
	t.Cleanup(func() {
		if err := s.Err(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			logs, _ := os.ReadDir(s.LogDir())
			for _, log := range logs {
				t.Logf("%s ends:\n%s", log.Name(), sandbox.LogTail(filepath.Join(s.LogDir(), log.Name()), 5))
			}
		}
		if err := s.Stop(); err != nil {
			t.Errorf("stopping the sandbox: %v", err)
		}
	})
	return s
}

// Eventually polls until check returns nil. After Timeout it fails the test with what it waited for and the last error.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Timeout)
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s: %v", Timeout, what, err)
		}
		time.Sleep(pollInterval)
	}
}
