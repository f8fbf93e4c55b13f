package bootstrap

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/pelletier/go-toml/v2"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/taint"
)

func bottlerocketRequest(userData string) Request {
	return Request{
		Class:   &awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: awsv1.AMIFamilyBottlerocket, UserData: &userData}},
		Cluster: Cluster{Name: "prod", Endpoint: "https://api.invalid", CABundle: "Q0E=", DNS: "10.0.0.10"},
		Labels:  map[string]string{"example.com/team": "red", "empty": "", "node-role.kubernetes.io/worker": ""},
		Taints: taint.Declared{
			Taints:        []corev1.Taint{{Key: "example.com/db", Value: "main", Effect: "NoSchedule"}, {Key: "example.com/db", Value: "main", Effect: "NoExecute"}},
			StartupTaints: []corev1.Taint{{Key: "agent", Effect: "NoExecute"}},
		},
		DefaultMaxPods: 29,
	}
}

func treeOf(t testing.TB, text string) map[string]any {
	t.Helper()
	tree := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &tree); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return tree
}

// overlay sets each leaf of over in base.
func overlay(base, over map[string]any) {
	for key, value := range over {
		inner, isTable := value.(map[string]any)
		if existing, ok := base[key].(map[string]any); ok && isTable {
			overlay(existing, inner)
		} else {
			base[key] = value
		}
	}
}

const generatedTOML = `
[settings.kubernetes]
cluster-name = "prod"
api-server = "https://api.invalid"
cluster-certificate = "Q0E="
cluster-dns-ip = "10.0.0.10"
max-pods = 29
node-labels = {"example.com/team" = "red", empty = "", "karpenter.sh/do-not-sync-taints" = "true"}
node-taints = {"example.com/db" = ["main:NoSchedule", "main:NoExecute"], agent = [":NoExecute"], "karpenter.sh/unregistered" = [":NoExecute"]}
`

const foreignTOML = `
outside = 1979-05-27T07:32:00Z
[settings.network]
https-proxy = "proxy.invalid:8080"
[settings.empty]
[[settings.container-registry.mirrors]]
registry = "*"
[settings.kubernetes]
hostname-override = "node"
max-pods = 110
cluster-dns-ip = ["10.0.0.2", "10.0.0.1"]
image-gc-high-threshold-percent = 85
from-the-future = {ratio = 1.0, day = 2030-01-01, mixed = [1, "two", [true]]}
eviction-soft = {"memory.available" = "10%"}
node-labels = {mine = "kept"}
`

func TestBottlerocketMerge(t *testing.T) {
	for name, test := range map[string]struct {
		userData string
		change   func(*awsv1.EC2NodeClass)
		// want is what the result has besides, or in place of, generatedTOML.
		want   string
		warned []string
	}{
		"no user data":                     {},
		"keys that Tenon does not own":     {userData: foreignTOML, want: foreignTOML},
		"a file that was saved on Windows": {userData: "\ufeff" + strings.ReplaceAll(foreignTOML, "\n", "\r\n"), want: foreignTOML},
		"owned keys": {
			userData: "[settings.kubernetes]\ncluster-name = 'other'\napi-server = 'https://api.invalid'\n" +
				"node-labels.'example.com/team' = 'blue'\nnode-taints = {agent = ':NoExecute', hidden = ['x:NoSchedule']}",
			warned: []string{"settings.kubernetes.cluster-name", "settings.kubernetes.node-taints.hidden", `settings.kubernetes.node-labels."example.com/team"`},
		},
		"labels overwritten whole": {
			userData: "settings.kubernetes.node-labels.mine = 'dropped'",
			change:   func(c *awsv1.EC2NodeClass) { c.Annotations = map[string]string{AnnotationUserDataLabels: "overwrite"} },
			warned:   []string{"settings.kubernetes.node-labels.mine"},
		},
		"spec.kubelet owns single entries": {
			userData: "[settings.kubernetes]\nmax-pods = 10\nkube-reserved = {cpu = '1', memory = '1Gi'}",
			change: func(c *awsv1.EC2NodeClass) {
				c.Spec.Kubelet = &awsv1.KubeletConfiguration{
					MaxPods: new(int32(50)), PodsPerCore: new(int32(2)), ClusterDNS: []string{"10.0.0.2", "10.0.0.1"}, CPUCFSQuota: new(false),
					KubeReserved: map[string]string{"cpu": "200m"}, EvictionSoftGracePeriod: map[string]string{"memory.available": "1m"},
					ImageGCLowThresholdPercent: new(int32(50)),
				}
			},
			want: "[settings.kubernetes]\nmax-pods = 50\nkube-reserved = {cpu = '200m', memory = '1Gi'}\ncluster-dns-ip = ['10.0.0.2', '10.0.0.1']\n" +
				"cpu-cfs-quota-enforced = false\nimage-gc-low-threshold-percent = '50'\neviction-soft-grace-period.'memory.available' = '1m0s'",
			warned: []string{"settings.kubernetes.max-pods", "settings.kubernetes.kube-reserved.cpu", "spec.kubelet.podsPerCore"},
		},
		"local disks on an old release": {
			change: func(c *awsv1.EC2NodeClass) {
				c.Spec.InstanceStorePolicy, c.Spec.AMISelectorTerms = awsv1.InstanceStorePolicyRAID0, []awsv1.AMISelectorTerm{{Alias: "bottlerocket@v1.45.0"}}
			},
			want: "[settings.bootstrap-commands.000-mount-instance-storage]\nmode = 'always'\nessential = true\ncommands = [['apiclient', 'ephemeral-storage', 'init'], " +
				"['apiclient', 'ephemeral-storage', 'bind', '--dirs', '/var/lib/containerd', '/var/lib/kubelet', '/var/log/pods']]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			request := bottlerocketRequest(test.userData)
			if test.change != nil {
				test.change(request.Class)
			}
			got, err := Render(request)
			if err != nil {
				t.Fatal(err)
			}
			want := treeOf(t, generatedTOML)
			overlay(want, treeOf(t, test.want))
			if diff := cmp.Diff(want, treeOf(t, string(got.Data))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			var warned []string
			for _, warning := range got.Warnings {
				warned = append(warned, warning.Key)
			}
			if diff := cmp.Diff(test.warned, warned); diff != "" {
				t.Errorf("warnings (-want +got):\n%s", diff)
			}
		})
	}
}

func TestBottlerocketRefusesWithLineAndColumn(t *testing.T) {
	for userData, want := range map[string]string{
		"[settings]\nmotd = hello":                                      "line 2, column 8",
		"[settings]\nmotd = 'a'\nmotd = 'b'":                            "line 3, column 1",
		"# a comment\nsettings = 1":                                     "line 2, column 1: settings must be a table",
		"[settings.kubernetes]\n  max-pods = '10'":                      "line 2, column 3: settings.kubernetes.max-pods must be a whole number",
		"[settings.kubernetes.node-labels]\nok = 'a'\nexample.io = 'a'": "line 3, column 1: settings.kubernetes.node-labels.example must be a string in quotes; a key with a dot",
		"[settings.kubernetes.node-labels]\n'kubernetes.io/role' = 'a'": "would keep the kubelet from starting",
	} {
		_, err := Render(bottlerocketRequest(userData))
		if _, placed := errors.AsType[*SyntaxError](err); !placed || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", userData, err, want)
		}
	}
}

func TestBottlerocketGPU(t *testing.T) {
	for settings, want := range map[string]GPU{
		"":                          {Bundled: true},
		"enabled = false":           {},
		"time-slicing.replicas = 4": {Bundled: true},
		"device-sharing-strategy = 'time-slicing'":                                                           {Bundled: true, Replicas: 2, Renamed: true},
		"device-sharing-strategy = 'time-slicing'\ntime-slicing = {replicas = 4, rename-by-default = false}": {Bundled: true, Replicas: 4},
	} {
		node, err := Preview(bottlerocketRequest("[settings.kubelet-device-plugins.nvidia]\n" + settings).Class)
		if err != nil || node.GPU != want {
			t.Errorf("%q: got %+v, %v; want %+v", settings, node.GPU, err, want)
		}
	}
}

func TestBottlerocketKeepsHostileTextAsText(t *testing.T) {
	pieces := []string{"'", `"`, `"""`, "'''", "\n", "\r", `\`, "[settings.x]", "=", "#", "\x00", "\x1b", "é", "a", " "}
	r := rand.New(rand.NewPCG(1, 1))
	hostile := func() (text string) {
		for range 1 + r.IntN(6) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	for range 300 {
		request, key, value := bottlerocketRequest(""), hostile(), hostile()
		request.Cluster.Name = hostile()
		request.Class.Spec.Kubelet = &awsv1.KubeletConfiguration{EvictionSoft: map[string]string{key: value}}
		got, err := Render(request)
		if err != nil {
			t.Fatal(err)
		}
		want := treeOf(t, generatedTOML)
		overlay(want, map[string]any{"settings": map[string]any{"kubernetes": map[string]any{
			"cluster-name": request.Cluster.Name, "eviction-soft": map[string]any{key: value},
		}}})
		if diff := cmp.Diff(want, treeOf(t, string(got.Data))); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}

		request.Labels, request.Taints.Taints[0].Value = map[string]string{"key": value + "'"}, value+"'"
		if _, err := Render(request); err == nil {
			t.Fatalf("the label and taint value %q was not refused", value+"'")
		}
	}
}

func TestTheSizeLimitAppliesToTheRealOutput(t *testing.T) {
	repetitive := fmt.Sprintf("settings.motd = %q", strings.Repeat("a", MaxBytes))
	got, err := Render(bottlerocketRequest(repetitive))
	if err != nil || len(got.Data) > MaxBytes {
		t.Fatalf("got %d bytes and %v; want gzip within the limit", len(got.Data), err)
	}
	if node, err := Read(awsv1.AMIFamilyBottlerocket, got.Data); err != nil || len(node.Taints) != 4 {
		t.Errorf("read back %v, %v", node.Taints, err)
	}

	noise := make([]byte, MaxBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if _, err := Render(bottlerocketRequest(fmt.Sprintf("settings.motd = '%x'", noise))); !errors.Is(err, ErrTooLarge) {
		t.Errorf("noise: got %v, want ErrTooLarge", err)
	}
	custom := bottlerocketRequest(repetitive)
	custom.Class.Spec.AMIFamily = awsv1.AMIFamilyCustom
	if _, err := Render(custom); !errors.Is(err, ErrTooLarge) {
		t.Errorf("Custom: got %v, want ErrTooLarge", err)
	}
}

func TestCustomIsPassedByteForByte(t *testing.T) {
	for userData, warnings := range map[string]int{
		"":                              1,
		"\ufeff#!/bin/sh\r\njoin --now": 1,
		"#!/bin/sh\njoin --taint karpenter.sh/unregistered:NoExecute\n":                  0,
		"settings.kubernetes.node-taints.'karpenter.sh/unregistered' = 'true:NoExecute'": 0,
	} {
		request := bottlerocketRequest(userData)
		request.Class.Spec.AMIFamily = awsv1.AMIFamilyCustom
		if got, err := Render(request); err != nil || string(got.Data) != userData || len(got.Warnings) != warnings {
			t.Errorf("%q: got %q, %v, %v; want %d warnings", userData, got.Data, got.Warnings, err, warnings)
		}
	}
}

// Whatever is accepted keeps all that lies outside settings.kubernetes, registers
// with the pool's taints, and is unchanged by a second merge.
func FuzzBottlerocketMerge(f *testing.F) {
	f.Add(foreignTOML)
	f.Add(generatedTOML)
	f.Fuzz(func(t *testing.T, userData string) {
		request := bottlerocketRequest(userData)
		first, err := renderBottlerocket(Request{Class: request.Class, Taints: request.Taints})
		if err != nil {
			return
		}
		node, err := readBottlerocket(first.Data)
		if err != nil || len(node.Taints) != len(request.Taints.AtBoot()) {
			t.Fatalf("read back %v, %v from:\n%s", node.Taints, err, first.Data)
		}
		before, _ := parseTOML(userData)
		after, _ := parseTOML(string(first.Data))
		for _, tree := range []*tomlTree{before, after} {
			delete(tree.table("settings").entries(true), "kubernetes")
		}
		if diff := cmp.Diff(before.root, after.root, cmpopts.EquateNaNs()); diff != "" {
			t.Fatalf("(-before +after):\n%s", diff)
		}
		second, err := renderBottlerocket(Request{Class: bottlerocketRequest(string(first.Data)).Class, Taints: request.Taints})
		if err != nil || string(second.Data) != string(first.Data) || len(second.Warnings) > 0 {
			t.Fatalf("a second merge gave %v, %v:\n%s", err, second.Warnings, second.Data)
		}
	})
}
