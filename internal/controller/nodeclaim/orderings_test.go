package nodeclaim

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

func dedicated() corev1.Taint {
	return corev1.Taint{Key: "dedicated", Value: "app", Effect: corev1.TaintEffectNoSchedule}
}

func agentNotReady(driver string) corev1.Taint {
	return corev1.Taint{Key: driver + ".csi.aws.com/agent-not-ready", Effect: corev1.TaintEffectNoExecute}
}

func withoutTaint(gone corev1.Taint) func(*corev1.Node) {
	return func(node *corev1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return taint.Same(t, gone) })
	}
}

// race is a Node's registration beside an agent that removes its startup taint once.
type race struct {
	*world
	agentDone bool
}

func (r *race) agentRuns() {
	if !r.agentDone && taint.Has(r.node().Spec.Taints, agentNotReady("efs")) {
		r.editNode(withoutTaint(agentNotReady("efs")))
		r.agentDone = true
	}
}

func (r *race) play(step string) {
	switch step {
	case "agent":
		r.agentRuns()
	case "sync":
		r.syncCache()
	case "pass":
		r.reconcileWith(faults{})
	case "conflict":
		r.reconcileWith(faults{beforeNodeWrite: r.agentRuns})
	case "lost-reply":
		r.reconcileWith(faults{loseNodeReply: true})
	case "failed-status":
		r.reconcileWith(faults{failStatusWrite: true})
	}
}

func sequences(length int, steps ...string) [][]string {
	if length == 0 {
		return [][]string{nil}
	}
	var all [][]string
	for _, start := range sequences(length-1, steps...) {
		for _, step := range steps {
			all = append(all, append(slices.Clone(start), step))
		}
	}
	return all
}

type joining struct {
	labels map[string]string
	taints []corev1.Taint
	strict bool
}

func TestRegistrationInEveryOrdering(t *testing.T) {
	generated := map[string]string{karpv1.LabelDoNotSyncTaints: "true"}
	for name, how := range map[string]joining{
		"generated user data":     {generated, []corev1.Taint{dedicated(), agentNotReady("ebs"), agentNotReady("efs"), taint.Unregistered()}, false},
		"custom user data":        {nil, []corev1.Taint{taint.Unregistered()}, false},
		"with the taint required": {nil, []corev1.Taint{taint.Unregistered()}, true},
		"without the taint":       {nil, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, steps := range sequences(3, "agent", "sync", "pass", "conflict", "lost-reply", "failed-status") {
				t.Run(strings.Join(steps, ","), func(t *testing.T) { playOut(t, how, steps) })
			}
		})
	}
}

func playOut(t *testing.T, how joining, steps []string) {
	r := &race{world: newWorld(t, karpv1.NodeClaimSpec{
		Taints:        []corev1.Taint{dedicated()},
		StartupTaints: []corev1.Taint{agentNotReady("ebs"), agentNotReady("efs")},
	})}
	r.r.RequireUnregisteredTaint, r.r.Timeouts.Initialization = how.strict, 2*time.Hour
	r.onNodeWrite = func(node *corev1.Node) {
		if r.agentDone && taint.Has(node.Spec.Taints, agentNotReady("efs")) {
			t.Error("a startup taint came back")
		}
		if !taint.Has(node.Spec.Taints, dedicated()) || node.Labels["team"] != "ours" || taint.IsUnregistered(node.Spec.Taints) {
			t.Errorf("a write left the Node half registered: %v, %v", node.Labels, node.Spec.Taints)
		}
	}
	r.reconcile()
	r.join(nodeName, how.labels, how.taints...)
	r.syncCache()
	for _, step := range steps {
		r.play(step)
	}

	// The controller now comes back long after the registration time-out.
	r.clock.Step(time.Hour)
	r.reconcile()
	r.wantDeleted(false)
	r.wantCondition(karpv1.ConditionRegistered, "True/Registered")
	r.wantCondition(karpv1.ConditionInitialized, "Unknown/StartupTaintsExist")
	r.agentRuns()
	r.editNode(withoutTaint(agentNotReady("ebs")))
	r.reconcile()
	r.wantCondition(karpv1.ConditionReady, "True/Ready")

	want := ""
	if how.taints == nil {
		want = "UnregisteredTaintMissing"
	}
	if got := r.warnings(); got != want {
		t.Errorf("warnings = %q, want %q", got, want)
	}
}
