package cli

import (
	"context"
	"io"
	"strings"
	"testing"
)

func TestVersionAndCompletion(t *testing.T) {
	for _, test := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"version"}, 0, "tenon " + versionAndPlatform() + "\n"},
		{[]string{"--version"}, 0, "tenon " + versionAndPlatform() + "\n"},
		{[]string{"completion", "bash"}, 0, "# bash completion"},
		{[]string{"completion", "bsh"}, exitBadInput, `tenon: the shell "bsh" is not known`},
		{[]string{"snapshot", "-o", "yaml"}, exitBadInput, "tenon: --output is \"yaml\"; write json\n"},
		{[]string{"__complete", "run", "--cloud", ""}, 0, "aws\nsim\n"},
	} {
		var out strings.Builder
		if code := Execute(t.Context(), test.args, Streams{Out: &out, Err: &out}); code != test.code || !strings.HasPrefix(out.String(), test.want) {
			t.Errorf("%q: exit %d with %.100q, want %d with %q", test.args, code, out.String(), test.code, test.want)
		}
	}
}

func TestCommandsStopWaitingForInputWhenInterrupted(t *testing.T) {
	stdin, writer := io.Pipe()
	defer writer.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, command := range []string{"plan", "lint", "top", "snapshot", "explain pod web", "device-plugin", "userdata"} {
		if _, stderr, code := execute(ctx, stdin, command+" -f -"); code != exitFailure || stderr != "tenon: interrupted\n" {
			t.Errorf("%s: exit %d with %q, want an interruption", command, code, stderr)
		}
	}
}
