package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/report"
)

const markup = `"><img src=x onerror="document.title='ran'"></script>`

// page is the report on so many c6a.xlarge nodes, of which every tenth is a quarter full. Their names and the notes have markup in them.
func page(t *testing.T, nodes int) string {
	t.Helper()
	var text strings.Builder
	text.WriteString(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {template: {spec: {
  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: [
  {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}, {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}}`)
	for i := range nodes {
		cpu := 3900
		if i%10 == 0 {
			cpu = 980
		}
		fmt.Fprintf(&text, `
---
{apiVersion: v1, kind: Node, status: {allocatable: {cpu: 3920m, memory: 6Gi, pods: 58}}, metadata: {name: node-%[1]d, labels: {
  karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: c6a.xlarge, topology.kubernetes.io/zone: us-east-1a, karpenter.sh/capacity-type: on-demand}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: pod-%[1]d, annotations: {karpenter.sh/do-not-disrupt: "%[3]t"}},
  spec: {nodeName: node-%[1]d, containers: [{name: c, resources: {requests: {cpu: %[2]dm, memory: 1536Mi}}}]}}`, i, cpu, i == 0)
	}
	cluster, err := offline.Read(manifest.Sources{Paths: []string{"-"}, Stdin: strings.NewReader(text.String())}, "", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	outlook, err := cluster.Outlook(offline.Options{})
	if err != nil {
		t.Fatal(err)
	}
	outlook.Before.Nodes[1].Name = markup
	var out strings.Builder
	if err := report.Write(&out, outlook, cluster.Now, []string{markup}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestThePageHasTheCostsAndWhatIsInTheWay(t *testing.T) {
	got := page(t, 30)
	// Two light nodes empty into the protected one. A c6a.xlarge costs $0.153 an hour.
	for _, want := range []string{`id="before">$3,350.70<`, `id="after">$3,127.32<`, "Kept by a PDB or by do-not-disrupt</b>: 1 node", "pod default/pod-0 is annotated"} {
		if !strings.Contains(got, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, unwanted := range []string{"<img", "http:", "https:", "<link"} {
		if strings.Contains(got, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
}
