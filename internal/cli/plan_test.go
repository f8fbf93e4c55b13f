package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
)

// runPlan returns the output, the notes and errors, and the exit code of "tenon plan".
func runPlan(ctx context.Context, stdin io.Reader, args ...string) (stdout, stderr string, code int) {
	var out, errOut bytes.Buffer
	code = Execute(ctx, append([]string{"plan"}, args...), Streams{In: stdin, Out: &out, Err: &errOut})
	return out.String(), errOut.String(), code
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
