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
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

func TestALivePDBWhoseSelectorIsNotValid(t *testing.T) {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
	}
	pdb := &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: pod.ObjectMeta,
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "not a value"}}},
	}
	if diff := cmp.Diff([]string{"0 error invalid-field"}, findingsIn(t, manifest.Sources{Live: []client.Object{pod, pdb}})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
