package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updatePlans = flag.Bool("update-plans", false, "rewrite testdata/plan/transcript.txt")

// runPlan returns the output, the notes and errors, and the exit code of "tenon plan".
func runPlan(ctx context.Context, stdin io.Reader, args ...string) (stdout, stderr string, code int) {
	var out, errOut bytes.Buffer
	code = Execute(ctx, append([]string{"plan"}, args...), Streams{In: stdin, Out: &out, Err: &errOut})
	return out.String(), errOut.String(), code
}

// TestPlanTranscript runs each command of the transcript, on a catalog of two types.
func TestPlanTranscript(t *testing.T) {
	const prompt = "$ tenon plan"
	t.Chdir("testdata/plan")
	want, err := os.ReadFile("transcript.txt")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for line := range strings.Lines(string(want)) {
		if args, ok := strings.CutPrefix(line, prompt); ok {
			stdout, stderr, code := runPlan(t.Context(), strings.NewReader(""), strings.Fields("--catalog catalog.json"+args)...)
			got.WriteString(line)
			for note := range strings.Lines(stderr) {
				got.WriteString("stderr> " + note)
			}
			fmt.Fprintf(&got, "%s[exit %d]\n\n", stdout, code)
		}
	}
	if *updatePlans {
		if err := os.WriteFile("transcript.txt", []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("transcript (-want +got):\n%s", diff)
	}
}

func TestPlanOnTheBuiltInCatalog(t *testing.T) {
	const input = `
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
  kubelet: {maxPods: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: 3, template: {spec: {containers: [{name: main}]}}}
`
	stdout, stderr, code := runPlan(t.Context(), strings.NewReader(input), "-f", "testdata/plan/pool.yaml", "-f", "-", "-o", "json")
	var got planJSON
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || code != 0 {
		t.Fatalf("exit %d, %v:\n%s%s", code, err, stdout, stderr)
	}
	if len(got.NewNodes) != 3 {
		t.Errorf("got %d nodes for 3 pods under maxPods 1", len(got.NewNodes))
	}
	if !strings.HasPrefix(stderr, "note: spot prices are simulated") {
		t.Errorf("notes = %q, want only the one about spot prices", stderr)
	}
}

func TestPlanStopsWaitingForInputWhenInterrupted(t *testing.T) {
	stdin, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, stderr, code := runPlan(ctx, stdin, "-f", "-"); code == 0 || !strings.Contains(stderr, "interrupted") {
		t.Errorf("exit %d with %q, want an interruption", code, stderr)
	}
}
