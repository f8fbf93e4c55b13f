package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"tenon.sh/tenon/internal/sandbox"
)

func TestClearKubeconfigPath(t *testing.T) {
	const header = "apiVersion: v1\nkind: Config\nusers: [{name: tenon-sandbox, user: {}}]\n"
	for name, test := range map[string]struct {
		content string
		kept    bool
	}{
		"empty":                {},
		"an earlier sandbox's": {content: header + "clusters: [{name: tenon-sandbox, cluster: {}}]"},
		"the user's":           {content: header + "clusters: [{name: production, cluster: {}}]", kept: true},
		"merged":               {content: header + "clusters: [{name: tenon-sandbox, cluster: {}}, {name: production, cluster: {}}]", kept: true},
		"no kubeconfig":        {content: "shopping list", kept: true},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "config")
			if err := os.WriteFile(path, []byte(test.content), 0o600); err != nil {
				t.Fatal(err)
			}
			refusal := sandbox.ClearKubeconfigPath(path)
			_, missing := os.Stat(path)
			if (refusal != nil) != test.kept || (missing == nil) != test.kept {
				t.Errorf("got the error %v, and then from stat %v; want kept=%v", refusal, missing, test.kept)
			}
		})
	}
	if err := sandbox.ClearKubeconfigPath(t.TempDir()); err == nil {
		t.Error("a directory was accepted")
	}
}
