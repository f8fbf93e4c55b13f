// Package e2e tests the tenon binary against a real control plane. Each test calls newCluster for one of its own;
// the harness is in the harness_*_test.go files.
package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const repoRoot = "../.."

// buildTenon builds cmd/tenon on first use. TestMain sets it.
var buildTenon func() (string, error)

func TestMain(m *testing.M) {
	// Without a logger, controller-runtime prints a stack trace.
	ctrllog.SetLogger(logr.Discard())
	// These tests mostly wait, so more of them than there are cores can run at once. -parallel overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(min(2*runtime.NumCPU(), 8))); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "tenon-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	buildTenon = sync.OnceValues(func() (string, error) { return build(filepath.Join(dir, "tenon")) })
	m.Run()
}

func build(binary string) (string, error) {
	// go test caches a result until something that the test opened changes, and does not see what a child reads.
	for _, dir := range []string{"cmd", "internal"} {
		if err := filepath.WalkDir(filepath.Join(repoRoot, dir), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, "./cmd/tenon")
	cmd.Dir = repoRoot
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return binary, nil
}

// tenonBinary returns the path of the program under test.
func tenonBinary(t *testing.T) string {
	t.Helper()
	binary, err := buildTenon()
	if err != nil {
		t.Fatalf("building cmd/tenon: %v", err)
	}
	return binary
}
