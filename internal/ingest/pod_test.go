package ingest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/taint"
)

// A move may reserve a node for which one of its pods once had a pass. That pod would then take room that is planned for others.
func TestAPodsPassesLapseWhenItBinds(t *testing.T) {
	for node, want := range map[string][]string{"": {"a", "b"}, "node-b": nil} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: node, Tolerations: []corev1.Toleration{taint.Pass("a"), taint.Pass("b")}}}
		if diff := cmp.Diff(want, Pod(pod).Passes); diff != "" {
			t.Errorf("on node %q (-want +got):\n%s", node, diff)
		}
	}
}
