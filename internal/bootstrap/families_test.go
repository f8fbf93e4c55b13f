package bootstrap

import (
	"encoding/base64"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/taint"
)

var updateFamilies = flag.Bool("update", false, "rewrite the expected results in testdata")

const (
	al2023     = awsv1.AMIFamilyAL2023
	al2        = awsv1.AMIFamilyAL2
	windows    = awsv1.AMIFamilyWindows2022
	configHead = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
	mimeHead   = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n"
)

func familyRequest(family awsv1.AMIFamily, userData string) Request {
	class := &awsv1.EC2NodeClass{}
	class.Spec.AMIFamily, class.Spec.UserData = family, &userData
	cluster := PlaceholderCluster()
	cluster.DNS = "10.100.0.10"
	return Request{
		Class: class, Cluster: cluster, DefaultMaxPods: 29, Labels: map[string]string{"team": "db", "example.com/empty": ""},
		Taints: taint.Declared{Taints: []corev1.Taint{{Key: "dedicated", Value: "db", Effect: corev1.TaintEffectNoSchedule}}},
	}
}

func renderAndRead(t testing.TB, request Request) (UserData, Node) {
	t.Helper()
	rendered, err := Render(request)
	if err != nil {
		t.Fatal(err)
	}
	node, err := Read(request.Class.Family(), rendered.Data)
	if err != nil {
		t.Fatalf("%v in\n%s", err, rendered.Data)
	}
	return rendered, node
}

func kubeletConfig(flow string) string { return configHead + "spec:\n  kubelet: " + flow + "\n" }

func onePart(headers, body string) string {
	return mimeHead + "--B\n" + headers + "\n\n" + body + "\n--B--\n"
}

func TestFamiliesGolden(t *testing.T) {
	for name, family := range map[string]awsv1.AMIFamily{"al2023": al2023, "al2": al2, "windows": windows} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", "families", name)
			input, err := os.ReadFile(path + ".in")
			if err != nil {
				t.Fatal(err)
			}
			for _, text := range []string{string(input), "\ufeff" + strings.ReplaceAll(string(input), "\n", "\r\n")} {
				request := familyRequest(family, text)
				request.Class.Spec.InstanceStorePolicy = awsv1.InstanceStorePolicyRAID0
				request.Class.Spec.Kubelet = &awsv1.KubeletConfiguration{
					MaxPods: new(int32(40)), ClusterDNS: []string{"fd00::a", "fd00::b"}, CPUCFSQuota: new(false), KubeReserved: map[string]string{"cpu": "200m"},
					EvictionHard: map[string]string{"memory.available": "5%"}, EvictionSoftGracePeriod: map[string]string{"memory.available": "1m"},
				}
				rendered, node := renderAndRead(t, request)
				if k := node.Kubelet; *k.MaxPods != 40 || k.KubeReserved["cpu"] != "200m" || k.EvictionHard["memory.available"] != "5%" {
					t.Errorf("spec.kubelet lost: %+v", k)
				}
				got := string(rendered.Data)
				for _, warning := range rendered.Warnings {
					got += "warning: " + warning.String() + "\n"
				}
				if *updateFamilies {
					if err := os.WriteFile(path+".golden", []byte(got), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				want, err := os.ReadFile(path + ".golden")
				if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
					t.Error(err, diff)
				}
			}
		})
	}
}

func TestATaintFlagNeverHidesThePoolsTaints(t *testing.T) {
	const cilium = "node.cilium.io/agent-not-ready=true:NoExecute"
	want, _ := taint.ParseList("dedicated=db:NoSchedule,karpenter.sh/unregistered:NoExecute," + cilium)
	config := kubeletConfig(`{flags: ["--register-with-taints=` + cilium + `"]}`)
	packed, _ := withinLimit([]byte(config+strings.Repeat("# padding\n", 2000)), true)
	encode, header := base64.StdEncoding.EncodeToString, "Content-Type: "+mediaNodeConfig
	for name, input := range map[string]string{
		"bare":             config,
		"two words":        kubeletConfig(`{flags: [--register_with_taints, "` + cilium + `"]}`),
		"second document":  configHead + "---\n" + config,
		"JSON":             `{"apiVersion":"node.eks.aws/v1alpha1","kind":"NodeConfig","spec":{"kubelet":{"flags":["--register-with-taints=` + cilium + `"]}}}`,
		"base64":           onePart(header+"\nContent-Transfer-Encoding: base64", encode([]byte(config))),
		"gzip":             onePart(header, string(packed)),
		"base64 of gzip":   onePart(header, encode(packed)),
		"quoted-printable": onePart(header+"\nContent-Transfer-Encoding: quoted-printable", strings.ReplaceAll(config, "=", "=3D")),
	} {
		rendered, node := renderAndRead(t, familyRequest(al2023, input))
		if diff := cmp.Diff(want, node.Taints); diff != "" || len(rendered.Warnings) != 1 {
			t.Error(name, diff, rendered.Warnings)
		}
	}
}

func TestADefaultNeverReplacesANodeConfigsValue(t *testing.T) {
	for input, want := range map[string]Kubelet{
		`{config: {maxPods: 58, clusterDNS: [10.0.0.2]}}`:                         {MaxPods: new(int64(58))},
		`{config: {maxPods: 9}, flags: ["--max-pods 58 --cluster-dns=10.0.0.2"]}`: {MaxPods: new(int64(58))},
		`{maxPodsExpression: "max_pods - 1", config: {clusterDNS: [10.0.0.2]}}`:   {MaxPodsExpression: "max_pods - 1"},
	} {
		rendered, node := renderAndRead(t, familyRequest(al2023, kubeletConfig(input)))
		if diff := cmp.Diff(want, node.Kubelet); diff != "" || rendered.Warnings != nil || strings.Contains(string(rendered.Data), "10.100.0.10") {
			t.Error(input, diff, rendered.Warnings)
		}
	}
}

func TestFamiliesRefuseWithThePlace(t *testing.T) {
	for _, c := range []struct {
		family       awsv1.AMIFamily
		input        string
		line, column int
	}{
		{al2023, configHead + "spec:\n  a: b: c\n", 4, 6},
		{al2023, "apiVersion: v1\nkind: NodeConfig\n", 1, 13},
		{al2023, kubeletConfig(`{config: {maxPods: many}}`), 4, 31},
		{al2023, onePart("Content-Type: "+mediaNodeConfig, kubeletConfig(`{flags: [--node-labels=node-role.kubernetes.io/a=]}`)), 10, 21},
		{al2023, "#cloud-config\nruncmd:\n\t- a\n", 3, 1},
		{al2023, mimeHead + "--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n", 5, 1},
		{al2023, mimeHead + "--B\nContent-Type: text/x-shellscript\n#!/bin/sh\n--B--\n", 6, 1},
		{al2, mimeHead + "--other\n", 4, 1},
		{al2, "#!/bin/sh\n  /etc/eks/bootstrap.sh c --kubelet-extra-args --node-labels=k8s.io/a=b\n", 2, 3},
		{windows, "echo a\necho '</PowerShell>'", 2, 7},
		{windows, "<powershell>\necho it’s\n</powershell>", 2, 8},
		{windows, "if ($a) {\n", 1, 9},
		{windows, "echo a\nexit 0\n", 2, 1},
	} {
		_, err := Render(familyRequest(c.family, c.input))
		if fault, ok := errors.AsType[*SyntaxError](err); !ok || fault.Line != c.line || fault.Column != c.column {
			t.Errorf("%q: got %v, want line %d, column %d", c.input, err, c.line, c.column)
		}
	}
}

func TestReadingHandWrittenUserData(t *testing.T) {
	want := Node{Labels: map[string]string{"a": "b"}, Kubelet: Kubelet{MaxPods: new(int64(20))}}
	for family, input := range map[awsv1.AMIFamily]string{
		al2023:  kubeletConfig("{flags: [--node-labels=a=b, --max-pods=20]}") + "  cluster: {name: c, apiServerEndpoint: e, certificateAuthority: YQ==, cidr: 10.0.0.0/16}\n",
		al2:     "#!/bin/bash\nexport N=20\nA=\"--node-labels=a=b,id=$(hostname)\"\nA+=\" --max-pods=${N}\"\nsudo /etc/eks/bootstrap.sh $C \\\n --kubelet-extra-args \"$A\"\n",
		windows: "<powershell>\n[string]$File = \"$env:ProgramFiles\\Start-EKSBootstrap.ps1\" # it's here\n$n = 20\n& $file `\n -KubeletExtraArgs \"--node-labels=a=b --max-pods=$n\" 3>&1\n</powershell>",
	} {
		got, err := Read(family, []byte(input))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(family, err, diff)
		}
		if _, err := Read(family, []byte("#!/bin/sh\n# /etc/eks/bootstrap.sh\n")); err == nil {
			t.Errorf("%s boots without a bootstrap", family)
		}
		if rendered, _ := renderAndRead(t, familyRequest(family, input)); len(rendered.Warnings) == 0 {
			t.Errorf("%s: the user's own bootstrap gives no warning", family)
		}
	}
}
