// Package architecture holds the rules on which package may import which.
package architecture

import (
	"go/build"
	"slices"
	"strings"
	"testing"
)

const internal = "tenon.sh/tenon/internal/"

// The core decides; it must not be able to read a clock, a file or a server.
func TestTheCoreImportsOnlyWhatLiesBeneathIt(t *testing.T) {
	outside := []string{"os", "net/http", "math/rand", "math/rand/v2", "k8s.io/utils/clock", "k8s.io/client-go", "sigs.k8s.io/controller-runtime"}
	for name, allowed := range map[string][]string{
		"model":     {},
		"taint":     {"model"},
		"fit":       {"model", "taint"},
		"pack":      {"fit", "model"},
		"plan":      {"fit", "model", "pack", "taint"},
		"lifecycle": {"model", "taint"},
	} {
		for _, path := range importsOf(t, name, allowed) {
			if slices.ContainsFunc(outside, func(banned string) bool { return path == banned || strings.HasPrefix(path, banned+"/") }) {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}

func TestTheLayersAroundTheCoreImportInwards(t *testing.T) {
	for name, allowed := range map[string][]string{
		"overlay":   {"model"},
		"dra":       {"model"},
		"ingest":    {"dra", "model", "overlay", "taint"},
		"state":     {"dra", "ingest", "model", "overlay", "taint"},
		"bootstrap": {"model", "taint"},
		"catalog":   {"bootstrap", "model", "taint"},
		"cloud":     {"model"},
	} {
		importsOf(t, name, allowed)
	}
}

// importsOf returns what an internal package imports, and fails the test for each internal import that is not allowed.
func importsOf(t *testing.T, name string, allowed []string) []string {
	t.Helper()
	pkg, err := build.ImportDir("../../internal/"+name, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if other, ok := strings.CutPrefix(path, internal); ok && !slices.Contains(allowed, other) {
			t.Errorf("%s imports %s, but may import only %v", name, other, allowed)
		}
	}
	return pkg.Imports
}
