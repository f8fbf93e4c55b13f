package plan_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/taint"
)

func TestOnlyAPlanThatCanGoWrongNeedsReservations(t *testing.T) {
	plain, other, spread := &model.Shape{ID: "plain"}, &model.Shape{ID: "other"}, &model.Shape{ID: "spread", Spreads: []model.Spread{{}}}
	small := &model.Shape{ID: "small", Requests: model.Resources{"cpu": 1}}
	plain.Requests = model.Resources{"cpu": 2}
	for name, test := range map[string]struct {
		nodes        [][]*model.Shape
		daemon, want bool
	}{
		"one node":                     {nodes: [][]*model.Shape{{plain, other}}, daemon: true},
		"like pods":                    {nodes: [][]*model.Shape{{plain, plain}, {plain}}},
		"one like pod a node":          {nodes: [][]*model.Shape{{plain}, {plain}}, daemon: true},
		"one where two would fit":      {nodes: [][]*model.Shape{{small}, {small}}, daemon: true, want: true},
		"like pods beside a DaemonSet": {nodes: [][]*model.Shape{{plain, plain}, {plain}}, daemon: true, want: true},
		"unlike pods":                  {nodes: [][]*model.Shape{{plain}, {other}}, want: true},
		"a spread that could collapse": {nodes: [][]*model.Shape{{spread}, {spread}}, want: true},
	} {
		snapshot, decided := &model.Snapshot{}, &plan.Plan{NewNodes: make([]plan.NewNode, len(test.nodes))}
		for i, shapes := range test.nodes {
			decided.NewNodes[i].Type = &model.InstanceType{Allocatable: model.Resources{"cpu": 3}}
			for _, shape := range shapes {
				pod := &model.Pod{Shape: shape}
				snapshot.Pending, decided.NewNodes[i].Pods = append(snapshot.Pending, pod), append(decided.NewNodes[i].Pods, pod)
			}
		}
		if test.daemon {
			snapshot.DaemonSets = []model.DaemonSet{{}}
		}
		if got := decided.NeedsReservations(snapshot); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestStartObstacle(t *testing.T) {
	tolerating := func(keys ...string) *model.Shape {
		shape := &model.Shape{}
		for _, key := range keys {
			shape.Tolerations = append(shape.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
		}
		return shape
	}
	elsewhere := tolerating("network")
	elsewhere.NodeTerms = model.NodeTerms{{model.In("disk", "ssd")}}
	declared := taint.Declared{StartupTaints: []corev1.Taint{{Key: "network", Effect: corev1.TaintEffectNoSchedule}}}
	for name, test := range map[string]struct {
		daemon model.DaemonSet
		want   bool
	}{
		"an ordinary agent":              {model.DaemonSet{Shape: tolerating()}, false},
		"a well-known, undeclared agent": {model.DaemonSet{Shape: tolerating("ebs.csi.aws.com/agent-not-ready")}, true},
		"one that tolerates anything":    {model.DaemonSet{Shape: tolerating("")}, false},
		"a startup taint's remover":      {model.DaemonSet{Shape: tolerating("network")}, true},
		"the same, with the fix":         {model.DaemonSet{Shape: tolerating("network", taint.KeyReserved)}, false},
		"the same, for other nodes":      {model.DaemonSet{Shape: elsewhere}, false},
		"one for nodes not yet ready":    {model.DaemonSet{Shape: tolerating(corev1.TaintNodeNotReady)}, true},
		"a device plugin":                {model.DaemonSet{Shape: tolerating(), DevicePlugin: true}, true},
	} {
		if got := plan.StartObstacle(model.LookupIn(nil), declared, []model.DaemonSet{test.daemon}); (got != "") != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// Otherwise each pass of the controller would append another toleration.
func TestAPodStaysWithTheNodeThatItHasAPassFor(t *testing.T) {
	forEachWorld(t, func(w world, decided *plan.Plan, d dice) error {
		if len(decided.Existing)+len(decided.Unschedulable) > 0 {
			return nil
		}
		snapshot := withLaunching(model.Snapshot{Pools: w.snapshot(t).Pools}, decided)
		for i, node := range snapshot.Nodes {
			node.Reserved = true
			for _, pod := range decided.NewNodes[i].Pods {
				pod.Name, pod.Passes = fmt.Sprint(d.Uint32()), []string{"gone", node.Claim}
				snapshot.Pending = append(snapshot.Pending, pod)
			}
		}
		seated := 0
		for _, assignment := range plan.Waiting(snapshot) {
			seated += len(assignment.Pods)
			if slices.ContainsFunc(assignment.Pods, func(pod *model.Pod) bool { return !plan.HasPass(pod, assignment.Node.Claim) }) {
				return fmt.Errorf("%s is given a pod that has another node's pass", assignment.Node.Claim)
			}
		}
		if seated != len(snapshot.Pending) {
			return fmt.Errorf("%d of %d pods are seated", seated, len(snapshot.Pending))
		}
		return nil
	})
}
