package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestExamplesRunOnThreeNodes(t *testing.T) {
	c := newCluster(t)
	// A batch long enough to hold both Deployments on a busy machine.
	c.startTenon("--batch-idle-duration=3s", "--batch-max-duration=30s")
	paths, err := filepath.Glob(filepath.Join(repoRoot, "examples", "*.yaml"))
	c.must(err)
	for _, path := range paths {
		manifests, err := os.ReadFile(path)
		c.must(err)
		c.apply(string(manifests))
	}
	c.waitForRunning("storefront", 18)
	c.waitForRunning("cache", 3)
	if claims := c.claimHistory().names(); len(claims) != 3 {
		t.Errorf("want one claim for each of three zones, got %v", claims)
	}
}
