package manifest

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

// TestScenarios reads the scenarios in testdata. Each is a line "=== title", an
// input, a line "=>" and what the input is read as.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var rewritten strings.Builder
		for _, scenario := range strings.Split(string(data), "=== ")[1:] {
			title, rest, _ := strings.Cut(scenario, "\n")
			input, want, _ := strings.Cut(rest, "=>\n")
			got := transcript(readText(input, DefaultLimits())) + "\n"
			fmt.Fprintf(&rewritten, "=== %s\n%s=>\n%s", title, input, got)
			if diff := cmp.Diff(want, got); diff != "" && !*update {
				t.Errorf("%s: %s (-want +got):\n%s", file, title, diff)
			}
		}
		if *update {
			if err := os.WriteFile(file, []byte(rewritten.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func readText(text string, limits Limits) (*Input, error) {
	return Read([]string{"-"}, strings.NewReader(text), limits)
}

func transcript(input *Input, err error) string {
	if err != nil {
		return "refused:\n" + err.Error() + "\n"
	}
	var out strings.Builder
	for _, pool := range input.Objects.NodePools {
		fmt.Fprintf(&out, "pool %s, cpu limit %s\n", pool.Name, pool.Spec.Limits.Cpu())
	}
	for _, pod := range input.Objects.Pods {
		fmt.Fprintf(&out, "pod %s/%s\n", pod.Namespace, pod.Name)
	}
	for _, workload := range input.Objects.Workloads {
		fmt.Fprintf(&out, "new in %s: %s", workload.Namespace, strings.Join(workload.PodNames, " "))
		if labels := workload.Template.Labels; len(labels) > 0 {
			fmt.Fprint(&out, " ", labels)
		}
		for _, container := range workload.Template.Spec.Containers {
			requests := container.Resources.Requests
			for i, name := range slices.Sorted(maps.Keys(requests)) {
				if i == 0 {
					out.WriteString(";")
				}
				amount := requests[name]
				fmt.Fprintf(&out, " %s=%s", name, &amount)
			}
		}
		out.WriteString("\n")
	}
	for _, note := range input.Notes {
		fmt.Fprintln(&out, "note:", note)
	}
	return out.String()
}
