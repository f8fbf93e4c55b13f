package leave_test

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/controller/apitest"
	"tenon.sh/tenon/internal/leave"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

func TestAPodThatCannotBePatchedLeavesNoNodeReserved(t *testing.T) {
	claim, node := apitest.RunningNode("node", time.Unix(1e9, 0))
	node.Spec.Taints = []corev1.Taint{taint.Reserved(claim.Name)}
	pod := apitest.RunningPod("web", node.Name)
	pod.Annotations[model.AnnotationSurged] = "web/hash"
	api := apitest.New(t, claim, node, pod)
	refusal := errors.New("a webhook says no")
	api.Refuse = func(write string, _ client.Object) error {
		if write == "patch Pod/web" {
			return refusal
		}
		return nil
	}

	if _, err := leave.Run(t.Context(), api.Cached()); !errors.Is(err, refusal) {
		t.Errorf("got the error %v, want %v", err, refusal)
	}
	if api.Exists(node); len(node.Spec.Taints) > 0 {
		t.Errorf("the node still has %v", node.Spec.Taints)
	}
}
