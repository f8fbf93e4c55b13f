package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updateDevicePlugins = flag.Bool("update-device-plugins", false, "rewrite testdata/deviceplugin/transcript.txt")

func TestDevicePluginTranscript(t *testing.T) {
	t.Chdir("testdata/deviceplugin")
	want, err := os.ReadFile("transcript.txt")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for line := range strings.Lines(string(want)) {
		if args, ok := strings.CutPrefix(line, "$ tenon "); ok {
			var stdout, stderr strings.Builder
			code := Execute(t.Context(), strings.Fields(args), Streams{In: strings.NewReader(""), Out: &stdout, Err: &stderr})
			got.WriteString(line)
			for note := range strings.Lines(stderr.String()) {
				got.WriteString("stderr> " + note)
			}
			fmt.Fprintf(&got, "%s[exit %d]\n\n", &stdout, code)
		}
	}
	if *updateDevicePlugins {
		if err := os.WriteFile("transcript.txt", []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("transcript (-want +got):\n%s", diff)
	}
}
