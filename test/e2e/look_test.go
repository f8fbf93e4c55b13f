package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"tenon.sh/tenon/deploy"
	"tenon.sh/tenon/internal/sandbox"
)

// readerKubeconfig returns one for a user who has the role tenon-read and, on AWS, may find the cluster's DNS.
func (c *cluster) readerKubeconfig() string {
	c.t.Helper()
	c.apply(deploy.ReadRBAC() + `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenon-read}
subjects: [{kind: User, name: reader}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenon-aws}
subjects: [{kind: User, name: reader}]
`)
	config, err := clientcmd.LoadFromFile(c.sandbox.AdminKubeconfig())
	c.must(err)
	for _, user := range config.AuthInfos {
		user.Impersonate = "reader"
	}
	path := filepath.Join(c.t.TempDir(), "reader.yaml")
	c.must(clientcmd.WriteToFile(*config, path))
	c.eventually("the reader's rights", func() error { return exec.Command(tenonBinary(c.t), "top", "--kubeconfig", path).Run() })
	return path
}

// ask runs `kubectl tenon`, which must succeed with no word of a missing right.
func (c *cluster) ask(kubeconfig string, args ...string) string {
	c.t.Helper()
	plugins := c.t.TempDir()
	c.must(os.Symlink(tenonBinary(c.t), filepath.Join(plugins, "kubectl-tenon")))
	var notes strings.Builder
	cmd := exec.Command(c.sandbox.Kubectl(), append([]string{"tenon"}, args...)...)
	cmd.Env, cmd.Stderr = []string{"PATH=" + plugins, "KUBECONFIG=" + kubeconfig}, &notes
	out, err := cmd.Output()
	if err != nil || strings.Contains(notes.String(), "may not") {
		c.t.Fatalf("%q: %v\n%s%s", args, err, out, &notes)
	}
	return string(out)
}

func TestAReaderSeesWhatTheControllerThenDoes(t *testing.T) {
	c := newCluster(t)
	web := newDeployment("web", 1, "1")
	web.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "TOKEN", Value: "private"}}
	pool, old, tenon := c.oversizedNode(web)
	c.waitForCondition(old, "Initialized")
	tenon.kill()
	reader := c.readerKubeconfig()
	for want, args := range map[string][]string{
		"has consolidateAfter: Never":   {"explain", "node", old.Name},
		old.Status.NodeName:             {"explain", "pod", c.pods("web")[0].Name},
		`"instanceType": "c6a.2xlarge"`: {"top", "-o", "json"},
		"0 errors":                      {"lint"},
		"kubectl tenon plan":            {"plan", "--help"},
	} {
		if got := c.ask(reader, args...); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q:\n%s", args, want, got)
		}
	}

	edit := filepath.Join(t.TempDir(), "edit.json")
	edited := pool.DeepCopy()
	edited.APIVersion, edited.Kind, edited.Spec.Template.Metadata.Labels = "karpenter.sh/v1", "NodePool", map[string]string{"edition": "2"}
	text, err := json.Marshal(edited)
	c.must(err)
	c.must(os.WriteFile(edit, text, 0o600))
	if got := c.ask(reader, "plan", "--live", "-f", edit); !strings.Contains(got, "Drifted (NodePoolDrifted): "+old.Status.NodeName) {
		t.Errorf("an edit of the template drifts nothing:\n%s", got)
	}

	c.consolidate(pool)
	saved := filepath.Join(t.TempDir(), "saved.json")
	c.ask(reader, "snapshot", "--out", saved)
	if text, err := os.ReadFile(saved); err != nil || strings.Contains(string(text), "private") {
		t.Errorf("the snapshot has an environment value, or %v", err)
	}
	live := c.ask(reader, "plan", "-o", "json")
	if diff := cmp.Diff(live, c.ask(os.DevNull, "plan", "-o", "json", "-f", saved)); diff != "" {
		t.Errorf("(-live +snapshot):\n%s", diff)
	}
	var plan struct {
		NewNodes                          []struct{ InstanceType string }
		HourlyCostBefore, HourlyCostAfter float64
		Evictions                         int
	}
	c.must(json.Unmarshal([]byte(live), &plan))
	if len(plan.NewNodes) != 1 || plan.HourlyCostBefore != 0.306 || plan.HourlyCostAfter != 0.0765 || plan.Evictions != 1 {
		t.Fatalf("the plan is %s", live)
	}
	tenon.start()
	c.waitForGone(old)
	if got := c.waitForClaims(1)[0].Labels[corev1.LabelInstanceTypeStable]; got != plan.NewNodes[0].InstanceType {
		t.Errorf("the controller launched a %s, and the plan said %s", got, plan.NewNodes[0].InstanceType)
	}
}

func TestShadowModeOnAWSOnlyReads(t *testing.T) {
	c, pool, class := newAWSCluster(t)
	allowTypes(pool, "c6a.2xlarge")
	c.create(class, pool, newDeployment("web", 1, "1"))
	tenon := c.startTenon()
	c.waitForRunning("web", 1)
	c.waitForCondition(c.waitForClaims(1)[0], "Initialized")
	tenon.kill()
	c.consolidate(pool)

	before := c.sandbox.AWS().Census()
	port, err := sandbox.FreePort()
	c.must(err)
	shadow := c.startTenon("--shadow", "--shadow-interval=200ms", "--kubeconfig="+c.readerKubeconfig(), "--metrics-port="+port)
	shadow.waitForLog(`"message":"would remove"`)
	c.waitForSeries(port, "tenon_shadow_saving_dollars_per_hour 0.229", "tenon_shadow_evictions 1")
	c.create(newDeployment("huge", 1, "100"))
	c.waitForSeries(port, "tenon_shadow_unschedulable_pods 1")

	if strings.Contains(c.scrape(port), "karpenter_") || strings.Contains(shadow.log(), "only reads") {
		t.Error("shadow mode exports Karpenter's series, or has tried to write")
	}
	for action, calls := range c.sandbox.AWS().Census().Calls {
		reads := slices.ContainsFunc([]string{"Describe", "Get", "List"}, func(verb string) bool { return strings.HasPrefix(action, verb) })
		if !reads && calls != before.Calls[action] {
			t.Errorf("shadow mode called %s", action)
		}
	}
	c.wantClaimsEver(1)
}
