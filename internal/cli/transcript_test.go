package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updatePlans = flag.Bool("update-plans", false, "rewrite the transcripts in testdata")

// execute returns the output, the notes and errors, and the exit code of a command line.
func execute(ctx context.Context, stdin io.Reader, line string) (stdout, stderr string, code int) {
	var out, errOut strings.Builder
	code = Execute(ctx, strings.Fields(line), Streams{In: stdin, Out: &out, Err: &errOut})
	return out.String(), errOut.String(), code
}

// inTestdata runs command lines away from the cluster of whoever runs the tests. They get a catalog of two types,
// but for device-plugin, which needs the built-in one's GPUs.
func inTestdata(t *testing.T, dir string) func(line string) (stdout, stderr string, code int) {
	t.Chdir(filepath.Join("testdata", dir))
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	return func(line string) (string, string, int) {
		if command, rest, _ := strings.Cut(strings.TrimSpace(line), " "); command != "device-plugin" {
			line = command + " --catalog=../plan/catalog.json " + rest
		}
		return execute(t.Context(), strings.NewReader(""), line)
	}
}

// The one in look/ reads a snapshot of version 1, which must never be written anew.
func TestTranscripts(t *testing.T) {
	for _, dir := range []string{"plan", "look", "features", "deviceplugin"} {
		t.Run(dir, func(t *testing.T) {
			run := inTestdata(t, dir)
			want, err := os.ReadFile("transcript.txt")
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			for line := range strings.Lines(string(want)) {
				if args, ok := strings.CutPrefix(line, "$ tenon "); ok {
					stdout, stderr, code := run(args)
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
		})
	}
}

func TestASnapshotGivesTheSamePlanAndKeepsNothingPrivate(t *testing.T) {
	run := inTestdata(t, "look")
	for _, files := range []string{
		"-f cluster.yaml", "-f ../plan/pool.yaml -f ../plan/web.yaml -f ../plan/dump.yaml", "-f ../../../../examples",
		"-f ../plan/pool.yaml -f ../features/devices.yaml -f ../features/buffers.yaml -f ../features/overlays.yaml -f ../features/static.yaml",
	} {
		const plan = "plan -o json --feature-gates=NodeOverlay=true,CapacityBuffer=true,StaticCapacity=true --ignore-dra-requests=false "
		text, stderr, code := run("snapshot " + files)
		if code != 0 || strings.Contains(text, "private") {
			t.Fatalf("%s: exit %d with %s%s", files, code, stderr, text)
		}
		saved := filepath.Join(t.TempDir(), "saved.json.gz")
		run("snapshot --out " + saved + " " + files)
		want, _, _ := run(plan + files)
		got, stderr, _ := run(plan + "-f " + saved)
		if diff := cmp.Diff(want, got); diff != "" || got == "" {
			t.Errorf("%s: %s(-files +snapshot):\n%s", files, stderr, diff)
		}
	}
}
