package cli

import (
	"encoding/json"
	"strings"
	"testing"
)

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
	stdout, stderr, code := execute(t.Context(), strings.NewReader(input), "plan -f testdata/plan/pool.yaml -f - -o json")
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
