package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEditedTemplateReplacesItsPods(t *testing.T) {
	const (
		original = `
  nodeSelector: {disk: ssd},
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [app], labelSelector: {}}],
  containers: [{name: main, image: v1, ports: [{containerPort: 80, hostPort: 80}], resources: {limits: {cpu: 1}}}]`
		admittedPod = `
apiVersion: v1
kind: Pod
metadata: {name: web-abc-x, labels: {app: web, injected: "true"}, ownerReferences: [{kind: ReplicaSet, name: web-abc}]}
spec:
  nodeName: node
  nodeSelector: {disk: ssd, team: a}
  tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]
  topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [app],
     labelSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}}
  containers:
  - {name: proxy, resources: {requests: {cpu: 100m}}}
  - {name: main, ports: [{containerPort: 80, hostPort: 80, protocol: TCP}], resources: {requests: {cpu: 1000m, memory: 1Gi}}}
`
	)
	workload := func(kind, metadata, spec string) string {
		return fmt.Sprintf("---\napiVersion: apps/v1\nkind: %s\nmetadata: {%s}\nspec: {template: {spec: {%s}}}\n", kind, metadata, spec)
	}
	for dumped, origin := range map[string]string{
		"pods":        "",
		"deployments": workload("Deployment", "name: web, uid: u", original),
		"replicasets": workload("ReplicaSet", "name: web-abc, ownerReferences: [{kind: Deployment, name: web}]", original),
	} {
		dump := filepath.Join(t.TempDir(), "dump.yaml")
		if err := os.WriteFile(dump, []byte(admittedPod+origin), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, edit := range []struct {
			from, to string
			afresh   bool
		}{
			{"", "", false},
			{"image: v1", "image: v2", false},
			{"cpu: 1", "cpu: 3", true},
			{"cpu: 1", "cpu: 500m", true},
			{"ssd", "hdd", true},
			{"maxSkew: 1", "maxSkew: 2", true},
			{"hostPort: 80", "hostPort: 81", true},
			{"nodeSelector:", "tolerations: [{key: gpu}], nodeSelector:", true},
			{"nodeSelector:", "affinity: {podAntiAffinity: {" + requiredField + ": [{topologyKey: zone}]}}, nodeSelector:", true},
			{"disk: ssd", "", origin != ""},
		} {
			edited := workload("Deployment", "name: web", strings.Replace(original, edit.from, edit.to, 1))
			input, err := Read([]string{dump, "-"}, strings.NewReader(edited), DefaultLimits())
			got := transcript(input, err)
			if err != nil || strings.Contains(got, "pod default/web-abc-x") == edit.afresh ||
				strings.Contains(got, "new in default: web-0") != edit.afresh || strings.Contains(got, "planned afresh") != edit.afresh {
				t.Errorf("%q to %q on a dump of %s: want afresh %t, got:\n%s", edit.from, edit.to, dumped, edit.afresh, got)
			}
		}
	}
}
