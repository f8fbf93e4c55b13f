package binaries

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	condaVersion = "1.34.3"
	// The Go route builds Kubernetes v1.<goMinor>.<goPatch>.
	goMinor = "37"
	goPatch = "2"

	progressInterval = 15 * time.Second
)

//go:embed main.go.txt
var multiCallSource []byte

func installFromConda(ctx context.Context, work, bin string, progress io.Writer) error {
	prefix := filepath.Join(work, "conda")
	cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "--no-deps",
		"kubernetes-server="+condaVersion, "kubernetes-client="+condaVersion, "etcd")
	if _, err := step(cmd, "fetching Kubernetes "+condaVersion, progress); err != nil {
		return err
	}
	for _, name := range programs() {
		if err := os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return nil
}

// buildWithGo builds one binary that acts as whichever program it is named after. It does so in a module of its
// own, because k8s.io/kubernetes needs replace directives, and those would break `go install` of Tenon.
func buildWithGo(ctx context.Context, work, bin string, progress io.Writer) error {
	const version = "v1." + goMinor + "." + goPatch
	goCommand := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir = work
		cmd.Env = append(os.Environ(), "GOWORK=off", "GOOS=", "GOARCH=")
		return cmd
	}

	out, err := step(goCommand("mod", "download", "-json", "k8s.io/kubernetes@"+version), "fetching Kubernetes "+version, progress)
	if err != nil {
		return err
	}
	var module struct{ GoMod string }
	if err := json.Unmarshal(out, &module); err != nil {
		return fmt.Errorf("reading the output of go mod download: %w", err)
	}
	upstream, err := os.ReadFile(module.GoMod)
	if err != nil {
		return err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(work, "go.mod"), goMod(string(upstream), version), 0o600),
		os.WriteFile(filepath.Join(work, "main.go"), multiCallSource, 0o600),
	); err != nil {
		return err
	}

	const binary = "control-plane"
	ldflags := "-s -w"
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		ldflags += fmt.Sprintf(" -X %[1]s.gitVersion=%s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s", pkg, version, goMinor)
	}
	build := goCommand("build", "-mod=mod", "-buildvcs=false", "-ldflags", ldflags, "-o", filepath.Join(bin, binary), ".")
	if _, err := step(build, "compiling, which takes about 10 minutes on two cores", progress); err != nil {
		return err
	}
	for _, name := range programs() {
		if err := os.Symlink(binary, filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return nil
}

// goMod returns a go.mod that requires Kubernetes, and points each module that Kubernetes' own go.mod finds in its
// staging directory at the matching release.
func goMod(upstream, version string) []byte {
	var mod bytes.Buffer
	goLine := regexp.MustCompile(`(?m)^go \S+$`).FindString(upstream)
	fmt.Fprintf(&mod, "module control-plane\n\n%s\n\nrequire k8s.io/kubernetes %s\n\n", goLine, version)
	for _, match := range regexp.MustCompile(`(k8s\.io/\S+) => \./staging/`).FindAllStringSubmatch(upstream, -1) {
		if name := match[1]; !strings.HasPrefix(name, "k8s.io/sample-") {
			fmt.Fprintf(&mod, "replace %[1]s => %[1]s v0%s\n", name, strings.TrimPrefix(version, "v1"))
		}
	}
	return mod.Bytes()
}

// step runs a slow command, and shows that it is still at work.
func step(cmd *exec.Cmd, what string, progress io.Writer) (out []byte, err error) {
	fmt.Fprintf(progress, "  %s\n", what)
	start, done := time.Now(), make(chan struct{})
	go func() {
		defer close(done)
		out, err = output(cmd)
	}()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return out, err
		case <-ticker.C:
			fmt.Fprintf(progress, "  ... %s\n", time.Since(start).Round(time.Second))
		}
	}
}

// output returns a command's standard output, or an error with the end of all that it printed.
func output(cmd *exec.Cmd) ([]byte, error) {
	const shown = 2000
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		text := strings.TrimSpace(stdout.String() + stderr.String())
		return nil, fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Args[0]), cmd.Args[1], err, text[max(0, len(text)-shown):])
	}
	return stdout.Bytes(), nil
}
