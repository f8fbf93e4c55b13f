package cli

import (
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
		{[]string{"__complete", "run", "--cloud", ""}, 0, "aws\nsim\n"},
	} {
		var out strings.Builder
		if code := Execute(t.Context(), test.args, Streams{Out: &out, Err: &out}); code != test.code || !strings.HasPrefix(out.String(), test.want) {
			t.Errorf("%q: exit %d with %.100q, want %d with %q", test.args, code, out.String(), test.code, test.want)
		}
	}
}
