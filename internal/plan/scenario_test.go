package plan_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the plan at the end of each scenario")

// A scenario is a manifest that ends with this line and then its plan, as comments.
const planMarker = "# The plan:\n"

func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			input, want, _ := strings.Cut(string(text), planMarker)
			got := transcript(plan.Provision(read(t, input), plan.Options{}))
			if *update {
				if err := os.WriteFile(path, []byte(input+planMarker+got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("plan (-want +got); -update rewrites it:\n%s", diff)
			}
		})
	}
}

func read(t testing.TB, manifests string) *model.Snapshot {
	t.Helper()
	input, err := manifest.Read([]string{"-"}, strings.NewReader(manifests), manifest.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	builtIn, err := catalog.Load("")
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := ingest.Snapshot(input.Objects, func(ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
		return builtIn.InstanceTypes(ref, nil)
	})
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func transcript(decided *plan.Plan) string {
	var out strings.Builder
	names := func(pods []*model.Pod) string {
		var list []string
		for _, pod := range pods {
			list = append(list, pod.Name)
		}
		return strings.Join(list, " ")
	}
	for _, assignment := range decided.Existing {
		fmt.Fprintf(&out, "# wait for %s: %s\n", assignment.Node.ID(), names(assignment.Pods))
	}
	for _, node := range decided.NewNodes {
		fmt.Fprintf(&out, "# launch %s %s %s in %s for $%s: %s\n", node.Pool.Name, node.Offering.CapacityType, node.Type.Name, node.Offering.Zone, node.Offering.Price, names(node.Pods))
		for _, r := range node.Order.Requirements {
			if _, custom := node.Order.Labels[r.Key]; custom || r.Key == zoneKey && len(r.Values) < 3 {
				fmt.Fprintf(&out, "#   %s\n", r)
			} else if strings.HasSuffix(r.Key, "/instance-type") {
				fmt.Fprintf(&out, "#   %d types will do\n", len(r.Values))
			}
		}
	}
	for _, refusal := range decided.Unschedulable {
		fmt.Fprintf(&out, "# refuse %s (%s): %s\n", refusal.Pod.Name, refusal.Reason.Rule, refusal.Reason)
	}
	return out.String()
}
