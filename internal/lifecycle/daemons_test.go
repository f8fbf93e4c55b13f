package lifecycle_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

func TestDaemonHeadStart(t *testing.T) {
	joined := time.Unix(1e9, 0)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(joined)},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{taint.Unregistered()}},
	}
	tolerant := model.Shape{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}
	elsewhere := tolerant
	elsewhere.NodeTerms = model.NodeTerms{{model.In("disk", "ssd")}}
	for name, test := range map[string]struct {
		shape     model.Shape
		pod       lifecycle.DaemonPod
		age, want time.Duration
	}{
		"a pod that is yet to be created": {tolerant, lifecycle.DaemonPodMissing, 10 * time.Second, 20 * time.Second},
		"a pod that never comes":          {tolerant, lifecycle.DaemonPodMissing, time.Minute, 0},
		"a pod in the scheduler's queue":  {tolerant, lifecycle.DaemonPodQueued, time.Minute, time.Minute},
		"a bound pod":                     {tolerant, lifecycle.DaemonPodBound, 0, 0},
		"a pod that the taint keeps off":  {model.Shape{}, lifecycle.DaemonPodMissing, 0, 0},
		"a DaemonSet for other nodes":     {elsewhere, lifecycle.DaemonPodMissing, 0, 0},
	} {
		daemons := []lifecycle.Daemon{{DaemonSet: model.DaemonSet{Name: "agent", Shape: &test.shape}, Pod: test.pod}}
		if got, _ := lifecycle.DaemonHeadStart(node, daemons, joined.Add(test.age)); got != test.want {
			t.Errorf("%s: waits %s, want %s", name, got, test.want)
		}
	}
}
