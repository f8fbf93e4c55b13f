package eksctl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/manifest"
)

// read reads a ClusterConfig whose body begins on line 4.
func read(t *testing.T, body string) ([]NodeGroup, error) {
	t.Helper()
	const head = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: test}\n"
	input, err := manifest.Read([]string{"-"}, strings.NewReader(head+body), manifest.DefaultLimits())
	if err != nil {
		return nil, err
	}
	builtIn, err := catalog.Load("")
	if err != nil {
		t.Fatal(err)
	}
	types, err := builtIn.EC2Types(catalog.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return Read(input.Documents[0], types)
}

func mustRead(t *testing.T, body string) []NodeGroup {
	t.Helper()
	groups, err := read(t, body)
	if err != nil {
		t.Fatal(err)
	}
	return groups
}

func TestWhichGroupsNeedThePlugin(t *testing.T) {
	for _, c := range []struct{ fields, types, remark string }{
		{fields: "instanceType: p2.xlarge", types: "p2.xlarge"},
		{fields: "instanceTypes: [m5.large, g4dn.metal, g4ad.xlarge, g2.2xlarge, g9.large]", types: "g4dn.metal g2.2xlarge g9.large", remark: "g9.large, which the catalog lacks"},
		{fields: "instanceType: g5.xlarg", types: "g5.xlarg", remark: "check its spelling"},
		{fields: "instanceType: mixed, instancesDistribution: {instanceTypes: [g3s.xlarge]}", types: "g3s.xlarge"},
		{fields: "instanceSelector: {gpus: 1, vCPUs: 4, memory: 16, deny: '^g6'}", types: "g4dn.xlarge g5.xlarge"},
		{fields: "instanceSelector: {vCPUs: 4, memory: 16GiB, allow: '^(m5|g5)'}", types: "g5.xlarge"},
		{fields: "instanceSelector: {gpus: 2, cpuArchitecture: arm64}", types: "g5g.16xlarge g5g.metal"},
		{fields: "instanceSelector: {gpus: 1}, instanceTypes: [g5.xlarge]", types: "g5.xlarge"},
		{fields: "launchTemplate: {id: lt-1}, instanceTypes: [g5.xlarge]", types: "g5.xlarge"},
		{fields: "instanceType: g5.xlarge, amiFamily: AMAZONLINUX2", types: "g5.xlarge"},
		{fields: "instanceType: g5.xlarge, amiFamily: Bottlerocket, bottlerocket: {settings: {kubelet-device-plugins: {nvidia: {enabled: false}}}}", types: "g5.xlarge"},
		{fields: "instanceType: g5.xlarge, amiFamily: Ubuntu2404", types: "g5.xlarge", remark: "no NVIDIA driver"},
		{fields: "instanceType: g5.xlarge, amiFamily: bottlerocket", remark: "bundles the plugin"},
		{fields: "instanceType: g5.xlarge, amiFamily: WindowsServer2022CoreContainer", remark: "runs Windows"},
		{fields: "instanceType: g4ad.xlarge", remark: "no NVIDIA GPU in g4ad.xlarge"},
		{fields: "instanceSelector: {gpus: 0, vCPUs: 4, memory: 16}", remark: "no NVIDIA GPU"},
		{fields: "instanceSelector: {gpus: 0, vCPUs: 2, memory: 8}", remark: "no NVIDIA GPU"},
		{fields: "instanceSelector: {gpus: 3}", remark: "matches no type"},
		{fields: "launchTemplate: {id: lt-1}", remark: "launch template hides"},
		{fields: "instanceSelector: {}", remark: "m5.large"},
	} {
		t.Run(c.fields, func(t *testing.T) {
			coverage := Cover(mustRead(t, "managedNodeGroups: [{name: a, "+c.fields+"}]"))
			types := ""
			for _, group := range coverage.Groups {
				types += strings.Join(group.Nodes[0][0].Values, " ")
			}
			remark := strings.Join(append(coverage.Needless, coverage.Warnings...), "\n")
			if types != c.types || !strings.Contains(remark, c.remark) || (remark == "") != (c.remark == "") {
				t.Errorf("got types %q and remark %q, want %q and %q", types, remark, c.types, c.remark)
			}
		})
	}
}

func TestTaintSpellings(t *testing.T) {
	for written, want := range map[string][]string{
		`{feaster: "true:NoSchedule"}`:                                          {"feaster=true:NoSchedule"},
		`{b: NoExecute, a.io/x: ":NoSchedule"}`:                                 {"a.io/x:NoSchedule", "b:NoExecute"},
		`[{key: k, value: v, effect: NoSchedule}, {key: k, effect: NoExecute}]`: {"k=v:NoSchedule", "k:NoExecute"},
		`null`: nil,
	} {
		var got []string
		for _, taint := range mustRead(t, "nodeGroups: [{name: a, taints: "+written+"}]")[0].Taints {
			got = append(got, taint.ToString())
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", written, diff)
		}
	}
}

func TestBadInputIsPlaced(t *testing.T) {
	for field, want := range map[string]string{
		`taints: {k: v}`:                                      `taints.k: not a value and an effect`,
		`taints: {k: "v:"}`:                                   `taints.k: not a value and an effect`,
		`taints: {k: "a:b:NoSchedule"}`:                       `taints.k: not a value and an effect`,
		`taints: {k: true}`:                                   `taints.k: not a value and an effect`,
		`taints: {"a b": NoSchedule}`:                         `taints.a b: "a b" is not a taint's key`,
		`taints: ["k=v:NoSchedule"]`:                          `taints[0]: not a taint`,
		`taints: k=v:NoSchedule`:                              `taints: not a list`,
		`taints: [{key: k, effect: NO_SCHEDULE}]`:             `taints[0].effect: "NO_SCHEDULE" is not an effect`,
		`taints: [{key: k, value: true, effect: NoSchedule}]`: `taints[0].value: not a string; put the value in quotes`,
		`taints: [{key: k, value: a/b, effect: NoSchedule}]`:  `taints[0].value: "a/b" is not a taint's value`,
		`taints: [{key: k, operator: Exists}]`:                `taints[0].operator: unknown field`,
		`taint: {k: NoSchedule}`:                              `taint: unknown field; did you mean taints?`,
		`instanceDistribution: {}`:                            `instanceDistribution: unknown field; did you mean instancesDistribution?`,
		`instancesDistribution: {instanceType: g5.xlarge}`:    `instancesDistribution.instanceType: unknown field`,
		`instanceType: P2.xlarge`:                             `instanceType: "P2.xlarge" is not an instance type`,
		`instanceTypes: g5.xlarge`:                            `instanceTypes: not a list`,
		`amiFamily: AL2023`:                                   `amiFamily: "AL2023" is not known`,
		`instanceSelector: {gpus: many}`:                      `instanceSelector.gpus: not a whole number`,
		`instanceSelector: {memory: big}`:                     `instanceSelector.memory: not a size`,
		`instanceSelector: {allow: "("}`:                      `instanceSelector.allow: "(" is not a regular expression`,
	} {
		_, err := read(t, "nodeGroups:\n- name: a\n  "+field+"\n")
		if got := fmt.Sprint(err); !strings.Contains(got, ":6: ") || !strings.Contains(got, "nodeGroups[0]."+want) {
			t.Errorf("%s: got %s, want line 6 and %s", field, got, want)
		}
	}
	for body, want := range map[string]string{
		"nodeGroups: [{name: a}]\nmanagedNodeGroups: [{name: a}]": "managedNodeGroups[0].name: another node group",
		"nodeGroups: [{}]": "nodeGroups[0].name: missing",
		"nodegroups: []":   "did you mean nodeGroups?",
	} {
		if _, err := read(t, body); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func TestThePluginStaysOffOtherNodesOfTheSameType(t *testing.T) {
	coverage := Cover(mustRead(t, `
nodeGroups:
- {name: gpu, instancesDistribution: {instanceTypes: [g5.xlarge, m5.large]}}
- {name: rocket, instanceType: g5.xlarge, amiFamily: Bottlerocket}
managedNodeGroups:
- {name: hidden-rocket, launchTemplate: {id: lt-1}, amiFamily: Bottlerocket}
- {name: windows, instanceType: g5.xlarge, amiFamily: WindowsServer2022FullContainer}
`))
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: deviceplugin.DaemonSet(coverage.Groups, "image").Spec.Template.Spec})
	for _, c := range []struct {
		instanceType, key, group string
		want                     bool
	}{
		{"g5.xlarge", labelNodeGroup, "gpu", true},
		{"m5.large", labelNodeGroup, "gpu", false},
		{"g5.xlarge", labelNodeGroup, "rocket", false},
		{"g5.xlarge", labelManagedNodeGroup, "hidden-rocket", false},
		{"g5.xlarge", labelNodeGroup, "windows", false},
		{"g5.xlarge", "karpenter.sh/nodepool", "rocket-pool", false},
	} {
		node := &corev1.Node{}
		node.Labels = map[string]string{corev1.LabelInstanceTypeStable: c.instanceType, c.key: c.group}
		if got, err := affinity.Match(node); got != c.want || err != nil {
			t.Errorf("node %v: selected is %t (%v), want %t", node.Labels, got, err, c.want)
		}
	}
}
