package lifecycle

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhichConditionsCallForRepair(t *testing.T) {
	since := time.Unix(1000, 0)
	for condition, want := range map[corev1.NodeCondition]time.Duration{
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}:         30 * time.Minute,
		{Type: "KernelReady", Status: corev1.ConditionFalse}:              30 * time.Minute,
		{Type: "AcceleratedHardwareReady", Status: corev1.ConditionFalse}: 10 * time.Minute,
		{Type: "KernelReady", Status: corev1.ConditionUnknown}:            0,
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse}:    0,
	} {
		condition.LastTransitionTime = metav1.NewTime(since)
		at, unhealthy := RepairAt(&corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{condition}}})
		if unhealthy != (want > 0) || unhealthy && at.Sub(since) != want {
			t.Errorf("%s=%s: got %v, %t; want %s", condition.Type, condition.Status, at, unhealthy, want)
		}
	}
}
