package lifecycle

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

func TestMarkTerminating(t *testing.T) {
	theirs := corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}
	old := corev1.Taint{Key: "karpenter.sh/disruption", Value: "disrupting", Effect: corev1.TaintEffectNoSchedule}
	node := &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{theirs, old}}}
	if !MarkTerminating(node) || MarkTerminating(node) {
		t.Error("want a change the first time only")
	}
	want := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelNodeExcludeBalancers: "karpenter"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{theirs, taint.Disrupted()}},
	}
	if diff := cmp.Diff(want, node); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDrainDeadline(t *testing.T) {
	for _, tc := range []struct {
		period     karpv1.Duration
		annotation string
		want       time.Time
		wantErr    bool
	}{
		{},
		{period: "0s", want: noon(0)},
		{period: "1h", want: noon(time.Hour)},
		{period: "1h", annotation: "2030-01-07T14:05:00+02:00", want: noon(5 * time.Minute)},
		{period: "1h", annotation: "soon", want: noon(time.Hour), wantErr: true},
		{annotation: "soon", wantErr: true},
	} {
		claim := &karpv1.NodeClaim{Spec: karpv1.NodeClaimSpec{TerminationGracePeriod: tc.period}}
		claim.DeletionTimestamp = new(metav1.NewTime(noon(0)))
		if tc.annotation != "" {
			claim.Annotations = map[string]string{karpv1.AnnotationTerminationTimestamp: tc.annotation}
		}
		if got, err := DrainDeadline(claim); !got.Equal(tc.want) || (err != nil) != tc.wantErr {
			t.Errorf("%+v: got %v, %v", tc, got, err)
		}
	}
}

func TestNextTerminationStep(t *testing.T) {
	drainingSince := func(offset time.Duration) []metav1.Condition {
		return []metav1.Condition{{Type: karpv1.ConditionDrained, Status: metav1.ConditionUnknown, LastTransitionTime: metav1.NewTime(noon(offset))}}
	}
	drained, volumes := []metav1.Condition{True(karpv1.ConditionDrained)}, []string{"pv"}
	for _, tc := range []struct {
		name       string
		seen       Departure
		stage      TerminationStage
		conditions string
		wake       time.Time
	}{
		{"an empty node is held", Departure{}, Draining, "Unknown/Draining ", noon(6 * time.Second)},
		{"for all of the minimum", Departure{Conditions: drainingSince(-MinDrain)}, Draining, "Unknown/Draining ", noon(time.Second)},
		{"and no longer", Departure{Conditions: drainingSince(-6 * time.Second)}, Vacated, "True/Drained True/VolumesDetached ", time.Time{}},
		{"a late pod reopens the drain", Departure{Conditions: drained, Pods: []corev1.Pod{podThat("late")}}, Draining, "Unknown/Draining ", time.Time{}},
		{"volumes are awaited without end", Departure{Conditions: drained, Volumes: volumes},
			Detaching, "True/Drained Unknown/AwaitingVolumeDetachment ", time.Time{}},
		{"or until the deadline", Departure{Conditions: drained, Volumes: volumes, Deadline: noon(time.Hour)},
			Detaching, "True/Drained Unknown/AwaitingVolumeDetachment ", noon(time.Hour)},
		{"which ends the wait", Departure{Conditions: drained, Volumes: volumes, Deadline: noon(0)},
			Vacated, "True/Drained False/TerminationGracePeriodElapsed ", time.Time{}},
	} {
		step, conditions := NextTerminationStep(tc.seen, noon(0)), ""
		for _, condition := range step.Conditions {
			conditions += fmt.Sprintf("%s/%s ", condition.Status, condition.Reason)
		}
		if step.Stage != tc.stage || conditions != tc.conditions || !step.Wake.Equal(tc.wake) {
			t.Errorf("%s: got stage %d, %q, wake %v", tc.name, step.Stage, conditions, step.Wake)
		}
	}
}
