package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"tenon.sh/tenon/internal/cloud/sim"
)

func TestLeavingInTheMiddleOfAMoveOpensTheNode(t *testing.T) {
	c := newCluster(t)
	pool, old, tenon := c.oversizedNode(newDeployment("web", 1, "1"))
	c.update(pool, func() { pool.Spec.Template.Metadata.Annotations = map[string]string{sim.AnnotationBootDelay: "never"} })
	node := c.nodes()[0]
	c.waitFor(node, "the taint", func() bool { return hasDisruptedTaint(node) })
	tenon.kill()

	admin := c.sandbox.AdminKubeconfig()
	listed := c.ask(admin, "leave", "--dry-run")
	c.refresh(node)
	if !hasDisruptedTaint(node) || !strings.Contains(listed, "Node "+node.Name+": taint karpenter.sh/disrupted") {
		t.Errorf("a dry run has lifted the taint, or does not list it:\n%s", listed)
	}
	c.ask(admin, "leave")
	c.waitForNoTaints()
	c.refresh(old)
	old.ManagedFields = nil
	if text, _ := json.Marshal(old); strings.Contains(string(text), `"tenon.sh/`) || strings.Contains(string(text), "DisruptionReason") {
		t.Errorf("the claim still has a record: %s", text)
	}
	if again := c.ask(admin, "leave"); again != "Cleared 0 objects.\n" {
		t.Errorf("a second run says %q", again)
	}
}
