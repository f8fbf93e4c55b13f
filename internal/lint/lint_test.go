package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tenon.sh/tenon/internal/lint"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/offline"
)

// findingsIn returns "line severity rule" for each finding.
func findingsIn(t *testing.T, sources manifest.Sources) (found []string) {
	t.Helper()
	sources.Examine = true
	cluster, err := offline.Read(sources, "", time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		t.Fatal(err)
	}
	findings, err := lint.Run(cluster)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if f.Message == "" || f.Fix == "" || f.File == "" {
			t.Errorf("a finding lacks its message, fix or file: %+v", f)
		}
		t.Logf("%d %s: %s; %s", f.Line, f.Rule, f.Message, f.Fix)
		found = append(found, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Rule))
	}
	return slices.Sorted(slices.Values(found))
}

// In a scenario, each line that should have a finding ends in "# want: severity rule".
func TestScenarios(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no scenarios")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for i, line := range strings.Split(string(data), "\n") {
				for _, finding := range strings.Split(line, "# want: ")[1:] {
					want = append(want, fmt.Sprint(i+1, " ", strings.TrimSpace(finding)))
				}
			}
			slices.Sort(want)
			for _, text := range []string{string(data), "\ufeff" + strings.ReplaceAll(string(data), "\n", "\r\n")} {
				if diff := cmp.Diff(want, findingsIn(t, manifest.Sources{Paths: []string{"-"}, Stdin: strings.NewReader(text)})); diff != "" {
					t.Fatalf("(-want +got):\n%s", diff)
				}
			}
		})
	}
}

func TestTheExamplesHaveOnlyAHint(t *testing.T) {
	for _, finding := range findingsIn(t, manifest.Sources{Paths: []string{"../../examples"}}) {
		if !strings.Contains(finding, string(lint.Info)) {
			t.Error(finding)
		}
	}
}
