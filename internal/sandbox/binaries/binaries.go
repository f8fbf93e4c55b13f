// Package binaries finds the programs of a Kubernetes control plane, and installs them in the user's cache when the
// machine has none.
package binaries

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// The programs' file names.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	Scheduler         = "kube-scheduler"
	ControllerManager = "kube-controller-manager"
	Kubectl           = "kubectl"
)

func servers() []string  { return []string{Etcd, APIServer, Scheduler, ControllerManager} }
func programs() []string { return append(servers(), Kubectl) }

// Paths maps a program's name to its absolute path. It holds every server; Kubectl may be missing.
type Paths map[string]string

// A route is one way to put every program in the directory bin. It may use the directory work as it likes.
type route struct {
	name    string
	install func(ctx context.Context, work, bin string, progress io.Writer) error
}

// Ensure returns the programs in KUBEBUILDER_ASSETS or on PATH if all the servers are there, and otherwise those in
// the cache, which it fills on first use. Only an installation writes to progress.
func Ensure(ctx context.Context, progress io.Writer) (Paths, error) {
	dirs := append([]string{os.Getenv("KUBEBUILDER_ASSETS")}, filepath.SplitList(os.Getenv("PATH"))...)
	if paths, ok := find(dirs...); ok {
		return paths, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("nowhere to install a control plane (set KUBEBUILDER_ASSETS to a directory that has one): %w", err)
	}
	routes := []route{{"a build with Go", buildWithGo}}
	if _, err := exec.LookPath("micromamba"); err == nil {
		routes = append([]route{{"conda-forge", installFromConda}}, routes...)
	}
	// Raise the number when the pinned versions change.
	bin := filepath.Join(cache, "tenon", "control-plane-1-"+runtime.GOOS+"-"+runtime.GOARCH)
	return ensureCached(ctx, bin, routes, progress)
}

// find takes each program from the first directory that has it, and reports whether no server is missing.
func find(dirs ...string) (Paths, bool) {
	paths := Paths{}
	for _, name := range programs() {
		for _, dir := range dirs {
			if dir == "" {
				continue
			}
			path, err := filepath.Abs(filepath.Join(dir, name))
			if err != nil {
				continue
			}
			if _, err := exec.LookPath(path); err == nil {
				paths[name] = path
				break
			}
		}
	}
	for _, name := range servers() {
		if paths[name] == "" {
			return nil, false
		}
	}
	return paths, true
}

func ensureCached(ctx context.Context, bin string, routes []route, progress io.Writer) (Paths, error) {
	if paths, ok := find(bin); ok {
		return paths, nil
	}
	if err := os.MkdirAll(filepath.Dir(bin), 0o750); err != nil {
		return nil, err
	}
	unlock, err := lock(ctx, bin+".lock", progress)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if paths, ok := find(bin); ok {
		return paths, nil
	}

	var failures []error
	for _, r := range routes {
		fmt.Fprintf(progress, "Installing etcd and Kubernetes from %s, once, in %s\n", r.name, bin)
		err := install(ctx, r, bin, progress)
		if err == nil {
			paths, _ := find(bin)
			return paths, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		fmt.Fprintf(progress, "Installing from %s failed.\n", r.name)
		failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
	}
	return nil, fmt.Errorf("cannot install a control plane; put %v on PATH or in KUBEBUILDER_ASSETS:\n%w",
		servers(), errors.Join(failures...))
}

// install fills a directory beside bin and renames it, so that bin is either complete or absent.
func install(ctx context.Context, r route, bin string, progress io.Writer) error {
	work := bin + ".partial"
	staged := filepath.Join(work, "bin")
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	if err := os.MkdirAll(staged, 0o750); err != nil {
		return err
	}
	defer os.RemoveAll(work)

	if err := r.install(ctx, work, staged, progress); err != nil {
		return err
	}
	for _, name := range servers() {
		if _, err := output(exec.CommandContext(ctx, filepath.Join(staged, name), "--version")); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(bin); err != nil {
		return err
	}
	return os.Rename(staged, bin)
}

// lock takes a lock that the operating system releases if this process dies.
func lock(ctx context.Context, path string, progress io.Writer) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	for first := true; ; first = false {
		locked, err := tryLock(file)
		if err != nil {
			unlock()
			return nil, fmt.Errorf("locking %s: %w", path, err)
		}
		if locked {
			return unlock, nil
		}
		if first {
			fmt.Fprintln(progress, "Waiting for another process that is installing the control plane")
		}
		select {
		case <-ctx.Done():
			unlock()
			return nil, ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}
