package taint_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

func parse(texts ...string) []corev1.Taint {
	var taints []corev1.Taint
	for _, text := range texts {
		pair, effect, _ := strings.Cut(text, ":")
		key, value, _ := strings.Cut(pair, "=")
		taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return taints
}

func declared() taint.Declared {
	return taint.Declared{Taints: parse("dedicated=db:NoSchedule"), StartupTaints: parse("agent:NoExecute")}
}

func TestKindOf(t *testing.T) {
	for text, want := range map[string]taint.Kind{
		"karpenter.sh/unregistered:NoExecute":                            taint.KindUnregistered,
		"karpenter.sh/unregistered=true:NoExecute":                       taint.KindUnregistered,
		"agent=any-value:NoExecute":                                      taint.KindStartup,
		"dedicated=db:NoSchedule":                                        taint.KindPool,
		"node.kubernetes.io/not-ready:NoSchedule":                        taint.KindEphemeral,
		"node.kubernetes.io/not-ready:NoExecute":                         taint.KindEphemeral,
		"node.kubernetes.io/unreachable:NoSchedule":                      taint.KindEphemeral,
		"node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule": taint.KindEphemeral,
		"readiness.k8s.io/network:NoExecute":                             taint.KindEphemeral,
		"karpenter.sh/disrupted:NoSchedule":                              taint.KindDisrupted,
		"karpenter.sh/disrupting:NoSchedule":                             taint.KindDisrupted,
		"karpenter.sh/disruption=disrupting:NoSchedule":                  taint.KindDisrupted,
		"node.kubernetes.io/unschedulable:NoSchedule":                    taint.KindCordon,
		"dedicated=db:NoExecute":                                         taint.KindUndeclared,
		"karpenter.sh/disruption=other:NoSchedule":                       taint.KindUndeclared,
	} {
		if got := declared().KindOf(parse(text)[0]); got != want {
			t.Errorf("KindOf(%s) = %v, want %v", text, got, want)
		}
	}
}

func TestForPlanning(t *testing.T) {
	passing := parse("karpenter.sh/unregistered:NoExecute", "agent:NoExecute", "node.kubernetes.io/not-ready:NoExecute")
	lasting := parse("dedicated=db:NoSchedule", "node.kubernetes.io/unschedulable:NoSchedule")
	onNode := slices.Concat(passing, lasting)
	for stage, want := range map[model.Stage][]corev1.Taint{
		model.Launching:   declared().Taints,
		model.Registered:  lasting,
		model.Initialized: onNode,
	} {
		if diff := cmp.Diff(want, declared().ForPlanning(stage, onNode), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("stage %v (-want +got):\n%s", stage, diff)
		}
	}
}

func TestACordonCountsBeforeItsTaintAppears(t *testing.T) {
	got := taint.OnNode(&corev1.Node{Spec: corev1.NodeSpec{Unschedulable: true}})
	if diff := cmp.Diff(parse("node.kubernetes.io/unschedulable:NoSchedule"), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
