package plan_test

import (
	"slices"
	"strings"
	"testing"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

func TestAPodIsNotKeptForANodeThatItsSpreadForbids(t *testing.T) {
	nodes := c6aNode("a", "large", 2) + strings.Replace(c6aNode("b", "large", 2), "us-east-1a", "us-east-1b", 1)
	for name, c := range map[string]struct {
		change func(s *model.Snapshot, stranger *model.Pod)
		want   string
	}{
		"once the node is ready": {func(*model.Snapshot, *model.Pod) {}, "b"},
		"but while it starts":    {func(s *model.Snapshot, _ *model.Pod) { s.Nodes[0].Stage = model.Registered }, "a"},
		"though the other node still expects a replica": {func(s *model.Snapshot, _ *model.Pod) {
			s.Nodes[1].Reserved, s.Nodes[1].Planned = true, model.PlannedPods{s.Pending[0].Shape.ID: 1}
		}, "b"},
		"though another service's pod is about to bind": {func(s *model.Snapshot, stranger *model.Pod) {
			stranger.Passes, s.Pending = []string{"a"}, append(s.Pending, stranger)
		}, "b"},
	} {
		snapshot := read(t, c6aPool+nodes+service("a-web", 2, 100, 100, true)+service("b-other", 1, 100, 100, true))
		a, landed, waiting, stranger := snapshot.Nodes[0], snapshot.Pending[0], snapshot.Pending[1], snapshot.Pending[2]
		// The other replica has landed off the plan, in this one's zone.
		snapshot.Nodes[0] = &model.Node{Name: "a", Claim: "a", Stage: model.Initialized, Reserved: true, Labels: a.Labels, Allocatable: a.Allocatable, Pods: []*model.Pod{landed}}
		waiting.Passes, snapshot.Pending = []string{"a"}, []*model.Pod{waiting}
		c.change(snapshot, stranger)
		got := ""
		for _, assignment := range plan.Waiting(snapshot) {
			if slices.ContainsFunc(assignment.Pods, func(pod *model.Pod) bool { return pod.Name == waiting.Name }) {
				got = assignment.Node.Name
			}
		}
		if got != c.want {
			t.Errorf("%s: the pod waits for node %q, want %q", name, got, c.want)
		}
	}
}
