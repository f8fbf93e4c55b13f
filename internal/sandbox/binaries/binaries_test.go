package binaries

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func writePrograms(dir string, names ...string) error {
	var errs []error
	for _, name := range names {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"), 0o700))
	}
	return errors.Join(errs...)
}

func installs(names ...string) route {
	return route{"a stand-in", func(_ context.Context, _, bin string, _ io.Writer) error { return writePrograms(bin, names...) }}
}

func TestAssetsComeBeforePath(t *testing.T) {
	assets, path := t.TempDir(), t.TempDir()
	if err := errors.Join(writePrograms(assets, Etcd, APIServer), writePrograms(path, servers()...)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	t.Setenv("PATH", path)
	got, err := Ensure(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	want := Paths{
		Etcd: filepath.Join(assets, Etcd), APIServer: filepath.Join(assets, APIServer),
		Scheduler: filepath.Join(path, Scheduler), ControllerManager: filepath.Join(path, ControllerManager),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFailedRouteLeavesNothingAndTheNextIsTried(t *testing.T) {
	bin := filepath.Join(t.TempDir(), "cache")
	offline := route{"offline", func(context.Context, string, string, io.Writer) error { return errors.New("no network") }}
	incomplete := installs(Etcd)

	_, err := ensureCached(t.Context(), bin, []route{offline, incomplete}, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "no network") || !strings.Contains(err.Error(), "KUBEBUILDER_ASSETS") {
		t.Errorf("got %v, want the cause and the way round it", err)
	}
	if left, _ := filepath.Glob(bin + "*"); !cmp.Equal(left, []string{bin + ".lock"}) {
		t.Errorf("left behind: %v", left)
	}

	paths, err := ensureCached(t.Context(), bin, []route{offline, installs(programs()...)}, io.Discard)
	if err != nil || paths[Kubectl] != filepath.Join(bin, Kubectl) {
		t.Errorf("got %v, %v", paths, err)
	}
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	bin := filepath.Join(t.TempDir(), "cache")
	var runs atomic.Int32
	counted := route{"a stand-in", func(_ context.Context, _, bin string, _ io.Writer) error {
		runs.Add(1)
		return writePrograms(bin, programs()...)
	}}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if _, err := ensureCached(t.Context(), bin, []route{counted}, io.Discard); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if runs.Load() != 1 {
		t.Errorf("installed %d times", runs.Load())
	}
}

func TestGoModReplacesStagingModules(t *testing.T) {
	got := goMod(`module k8s.io/kubernetes

go 1.26.0

require k8s.io/klog/v2 v2.140.0

replace (
	k8s.io/api => ./staging/src/k8s.io/api
	k8s.io/sample-controller => ./staging/src/k8s.io/sample-controller
)
`, "v1.37.2")
	want := `module control-plane

go 1.26.0

require k8s.io/kubernetes v1.37.2

replace k8s.io/api => k8s.io/api v0.37.2
`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
