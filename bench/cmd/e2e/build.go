package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed loopback.go.txt
var loopbackSource string

// programs are the paths of the controllers that the contenders need.
type programs struct {
	tenon, karpenter string
	// karpenterModule is the directory that holds Karpenter's source and CRDs.
	karpenterModule string
}

func build(ctx context.Context, contenders []contender, tenon, scratch string) (p programs, err error) {
	if tenon != "" {
		if p.tenon, err = exec.LookPath(tenon); err != nil {
			return p, fmt.Errorf("-tenon: %w", err)
		}
	}
	for _, c := range contenders {
		switch {
		case c.isKarpenter && p.karpenter == "":
			err = p.buildKarpenter(ctx, scratch)
		case !c.isKarpenter && p.tenon == "":
			err = p.buildTenon(ctx, scratch)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

func (p *programs) buildTenon(ctx context.Context, scratch string) error {
	fmt.Fprintln(os.Stderr, "Building Tenon")
	module, err := moduleOf(ctx, "tenon.sh/tenon/cmd/tenon")
	if err != nil {
		return err
	}
	p.tenon = filepath.Join(scratch, "tenon")
	_, err = runGo(ctx, "build", "-C", module, "-o", p.tenon, "./cmd/tenon")
	return err
}

// buildKarpenter compiles the KWOK controller's own main file, unchanged, with one of ours
// beside it. They meet in scratch because Go allows no overlay on the module cache.
func (p *programs) buildKarpenter(ctx context.Context, scratch string) (err error) {
	fmt.Fprintln(os.Stderr, "Building Karpenter's KWOK controller")
	if p.karpenterModule, err = moduleOf(ctx, "sigs.k8s.io/karpenter/kwok"); err != nil {
		return err
	}
	source, err := os.ReadFile(filepath.Join(p.karpenterModule, "kwok", "main.go"))
	if err != nil {
		return err
	}
	theirs, ours := filepath.Join(scratch, "main.go"), filepath.Join(scratch, "loopback.go")
	if err := errors.Join(os.WriteFile(theirs, source, 0o600), os.WriteFile(ours, []byte(loopbackSource), 0o600)); err != nil {
		return err
	}
	p.karpenter = filepath.Join(scratch, "karpenter")
	_, err = runGo(ctx, "build", "-o", p.karpenter, theirs, ours)
	return err
}

// moduleOf returns the directory of a package's module, which it downloads if need be.
func moduleOf(ctx context.Context, pkg string) (string, error) {
	directory, err := runGo(ctx, "list", "-find", "-f", "{{.Module.Dir}}", pkg)
	if err != nil {
		return "", fmt.Errorf("%w; run this command in bench/", err)
	}
	return strings.TrimSpace(directory), nil
}

func runGo(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return string(out), nil
}
