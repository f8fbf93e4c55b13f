package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"tenon.sh/tenon/internal/sandbox"
)

func (c *cluster) scrape(port string) string {
	c.t.Helper()
	response, err := http.Get("http://127.0.0.1:" + port + "/metrics")
	c.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	c.must(err)
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s: %s", response.Status, text)
	}
	return string(text)
}

// waitForSeries waits until each pattern, in which * stands for anything, begins a line.
func (c *cluster) waitForSeries(port string, patterns ...string) {
	c.t.Helper()
	c.eventually("the metrics", func() error {
		text := c.scrape(port)
		missing := slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
			return regexp.MustCompile("(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")).MatchString(text)
		})
		if len(missing) > 0 {
			return fmt.Errorf("there is no %s", strings.Join(missing, "\n"))
		}
		return nil
	})
}

func TestMetricsFollowAConsolidation(t *testing.T) {
	c := newCluster(t)
	pool, old, tenon := c.oversizedNode(newDeployment("web", 1, "1"))
	port, err := sandbox.FreePort()
	c.must(err)
	tenon.restart("--metrics-port=" + port)
	c.update(pool, func() { pool.Spec.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100")} })
	c.waitForSeries(port, `tenon_cost_dollars_per_hour{capacity_type="on-demand",nodepool="default"} 0.306`)
	c.consolidate(pool)
	c.waitForGone(old)

	want, err := os.ReadFile("testdata/metrics.txt")
	c.must(err)
	c.waitForSeries(port, strings.Split(strings.TrimSpace(string(want)), "\n")...)
	c.eventually("the old node's series to go", func() error {
		if strings.Contains(c.scrape(port), old.Name) {
			return fmt.Errorf("some still name %s", old.Name)
		}
		return nil
	})

	// These have series only during a drain, after a failure, or in shadow mode.
	rare := regexp.MustCompile(`termination_current_time|cloudprovider_errors|^tenon_shadow_`)
	for _, file := range []string{"alerts.yaml", "dashboard.json"} {
		text, err := os.ReadFile(filepath.Join(repoRoot, "deploy/chart/monitoring", file))
		c.must(err)
		c.waitForSeries(port, slices.DeleteFunc(regexp.MustCompile(`\b(karpenter|tenon|operator)_\w+`).FindAllString(string(text), -1), rare.MatchString)...)
	}
}
