package bootstrap

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/taint"
)

func awkwardText(random *rand.Rand) string {
	pieces := []string{"a", "b", ".", "'", `"`, "’", "`", "$(echo x)", "$HOME", `\`, " ", ";", ",", "#", ": ", "--//", "</powershell>", "\n", "{", "%"}
	text := "x"
	for range random.IntN(5) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

// bashArguments runs the last part against a stub, and returns what the stub was given.
func bashArguments(t *testing.T, script string) []string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "stub"), []byte("#!/bin/bash\nprintf '%s\\0' \"$@\" >args\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	command := exec.Command("bash", "-e", "-c", strings.NewReplacer(al2Script, "./stub", "/var/log/", "./").Replace(script))
	command.Dir = dir
	output, err := command.CombinedOutput()
	args, readErr := os.ReadFile(filepath.Join(dir, "args"))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.Split(string(args), "\x00")
}

func TestFamiliesCarryTextOrRefuseIt(t *testing.T) {
	for _, family := range []awsv1.AMIFamily{al2023, al2, windows} {
		carried := 0
		for seed := range uint64(200) {
			text, request := awkwardText(rand.New(rand.NewPCG(seed, 0))), familyRequest(family, "")
			reserved := map[string]string{"cpu": "1"}
			request.Class.Spec.Kubelet = &awsv1.KubeletConfiguration{KubeReserved: reserved}
			switch seed % 4 {
			case 0:
				request.Cluster.Name, request.Cluster.Endpoint = text, text
			case 1:
				request.Labels[text] = text
			case 2:
				request.Taints.Taints[0].Value = text
			default:
				reserved[text] = text
			}
			if _, err := Render(request); err != nil {
				continue
			}
			carried++
			rendered, node := renderAndRead(t, request)
			want := Node{Labels: kubeletLabels(request.Labels), Taints: request.Taints.AtBoot(), Kubelet: Kubelet{MaxPods: new(int64(29)), KubeReserved: reserved}}
			if diff := cmp.Diff(want, node); diff != "" {
				t.Fatalf("%s, seed %d: %s", family, seed, diff)
			}
			if got := clusterNameIn(t, family, rendered.Data); got != request.Cluster.Name {
				t.Fatalf("%s, seed %d: the name %q came back as %q", family, seed, request.Cluster.Name, got)
			}
		}
		if carried < 50 {
			t.Errorf("%s carried only %d requests", family, carried)
		}
	}
}

func clusterNameIn(t *testing.T, family awsv1.AMIFamily, data []byte) string {
	if family == windows {
		_, rest, _ := strings.Cut(string(data), "-EKSClusterName ")
		name, _ := (&powerShell{script: wholeExcerpt(rest)}).word()
		return name
	}
	parts, err := splitUserData(string(data))
	if err != nil || len(parts) != 1 {
		t.Fatalf("%d parts, %v", len(parts), err)
	}
	if family == al2023 {
		config, _, _ := mergeNodeConfigs([]excerpt{parts[0].body})
		return config.text[pathClusterName]
	}
	args := bashArguments(t, parts[0].body.text)
	calls, _ := shellBootstrapCalls([]excerpt{parts[0].body})
	if len(args) != 12 || args[10] != calls[0].kubeletArgs {
		t.Fatalf("bash passed %q, and the reader saw %q", args, calls[0].kubeletArgs)
	}
	return args[0]
}

func addFamilySeeds(f *testing.F) {
	for _, name := range []string{"al2023", "al2", "windows"} {
		input, err := os.ReadFile(filepath.Join("testdata", "families", name+".in"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(input))
	}
	f.Add(onePart("Content-Type: application/octet-stream", "\x00\xff\r\n--//\r\n"))
	f.Add(kubeletConfig(`{flags: ["--register-with-taints=a:NoSchedule"]}`) + "---\n" + configHead)
}

func FuzzMIME(f *testing.F) {
	addFamilySeeds(f)
	f.Fuzz(func(t *testing.T, input string) {
		parts, err := splitUserData(input)
		if err != nil {
			return
		}
		again, err := splitUserData(string(joinMultipart(parts)))
		same := func(a, b mimePart) bool {
			return a.mediaType() == b.mediaType() && len(a.header) == len(b.header) &&
				(a.body.text == b.body.text || isPlainText(a.body.text) && strings.TrimRight(a.body.cleaned().text, "\r") == b.body.text)
		}
		if err != nil || !slices.EqualFunc(parts, again, same) {
			t.Fatalf("%v became %v: %v", parts, again, err)
		}
	})
}

func FuzzFamilyMerge(f *testing.F) {
	addFamilySeeds(f)
	f.Fuzz(func(t *testing.T, input string) {
		for _, family := range []awsv1.AMIFamily{al2023, al2, windows} {
			request := familyRequest(family, input)
			request.Class.Spec.Kubelet = &awsv1.KubeletConfiguration{MaxPods: new(int32(40))}
			first, err := Render(request)
			if err != nil {
				if _, placed := errors.AsType[*SyntaxError](err); !placed && !errors.Is(err, ErrTooLarge) {
					t.Fatalf("an error without a place: %v", err)
				}
				continue
			}
			second, node := renderAndRead(t, request)
			if diff := cmp.Diff(first, second); diff != "" {
				t.Fatal(diff)
			}
			if slices.ContainsFunc(first.Warnings, func(w Warning) bool { return w.Key == al2Script || w.Key == windowsScript }) {
				continue
			}
			if !taint.IsUnregistered(node.Taints) || node.Taints[0] != request.Taints.Taints[0] || node.Labels["team"] != "db" || *node.Kubelet.MaxPods != 40 {
				t.Fatalf("%s lost a setting: %+v", family, node)
			}
		}
	})
}
