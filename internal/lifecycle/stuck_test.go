package lifecycle

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

func TestVerdictsOnNewNodes(t *testing.T) {
	const minute = time.Minute
	for name, test := range map[string]struct {
		taints                       string
		initialized, occupied, ready bool
		age                          time.Duration
		want                         string
	}{
		"still starting":           {age: 14 * minute},
		"never initialized":        {age: 15 * minute, want: "stuck:True failure:InitializationTimeout "},
		"sound":                    {initialized: true, age: 5 * minute, want: "proven"},
		"a stray within the grace": {taints: "odd:NoSchedule", initialized: true, age: 4 * minute, want: "stuck:Unknown "},
		"a stray on a settled one": {taints: "odd:NoSchedule", initialized: true, age: time.Hour},
		"a soft stray":             {taints: "odd:PreferNoSchedule", initialized: true, age: 5 * minute, want: "proven"},
		"cordoned while empty":     {taints: corev1.TaintNodeUnschedulable + ":NoSchedule", initialized: true, want: "failure:NodeUnschedulable "},
		"not ready while empty":    {taints: corev1.TaintNodeNotReady + ":NoExecute", initialized: true, want: "failure:NodeUnschedulable "},
		"ready, but marked late":   {taints: corev1.TaintNodeNotReady + ":NoExecute", initialized: true, ready: true},
		"ready, but still marked":  {taints: corev1.TaintNodeUnreachable + ":NoExecute", initialized: true, ready: true, occupied: true},
		"ready, but cordoned":      {taints: corev1.TaintNodeUnschedulable + ":NoSchedule", initialized: true, ready: true, want: "failure:NodeUnschedulable "},
		"cordoned with pods":       {taints: corev1.TaintNodeUnschedulable + ":NoSchedule", initialized: true, occupied: true},
		"under pressure with pods": {taints: corev1.TaintNodeDiskPressure + ":NoSchedule", initialized: true, occupied: true, want: "failure:NodeUnschedulable "},
	} {
		start := time.Unix(1_800_000_000, 0)
		trial := Trial{Claim: &karpv1.NodeClaim{}, Node: &corev1.Node{}, Occupied: test.occupied, Taints: taint.Policy{Grace: 5 * minute}, Limit: 15 * minute}
		if test.taints != "" {
			trial.Node.Spec.Taints, _ = taint.ParseList(test.taints)
		}
		if test.ready {
			trial.Node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		if ClaimConditions(trial.Claim).Set(True(karpv1.ConditionRegistered), start); test.initialized {
			ClaimConditions(trial.Claim).Set(True(karpv1.ConditionInitialized), start)
		}
		verdict, got := trial.Judge(start.Add(test.age)), ""
		if verdict.Stuck != nil {
			got += fmt.Sprintf("stuck:%s ", verdict.Stuck.Status)
		}
		if verdict.Failure != nil {
			got += fmt.Sprintf("failure:%s ", verdict.Failure.Reason)
		}
		if verdict.Proven {
			got += "proven"
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
