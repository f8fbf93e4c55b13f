package status

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

// seatedPods counts each buffer's pods that a real one could take the place of at once.
func seatedPods(view state.View, options plan.Options) map[client.ObjectKey]int {
	seated := map[client.ObjectKey]int{}
	for node, pods := range plan.BufferSeats(view.Snapshot, options) {
		if node.Stage != model.Initialized {
			continue
		}
		for _, pod := range pods {
			seated[client.ObjectKey{Namespace: pod.Shape.Namespace, Name: pod.Buffer}]++
		}
	}
	return seated
}

func withBufferStatus(buffer ingest.Buffer, seated map[client.ObjectKey]int, now time.Time) *autoscalingv1beta1.CapacityBuffer {
	const resolving, provisioning = autoscalingv1beta1.ConditionReadyForProvisioning, autoscalingv1beta1.ConditionProvisioning
	b, pods := buffer.Object.DeepCopy(), len(buffer.Pods)
	b.Status = autoscalingv1beta1.CapacityBufferStatus{
		Replicas: new(int32(pods)), ProvisioningStrategy: b.Spec.ProvisioningStrategy, Conditions: b.Status.Conditions,
	}
	if template := buffer.Template; template != nil {
		b.Status.PodTemplateRef, b.Status.PodTemplateGeneration = b.Spec.PodTemplateRef, new(template.Generation)
	}
	resolved := lifecycle.TrueBecause(resolving, "Resolved", "")
	fits := lifecycle.TrueBecause(provisioning, "FitsExistingCapacity", "")
	switch lacking := pods - seated[client.ObjectKeyFromObject(b)]; {
	case buffer.Reason != "":
		resolved = lifecycle.False(resolving, buffer.Reason, buffer.Message)
		fits = lifecycle.False(provisioning, "NotReadyForProvisioning", "")
	case pods == 0:
		fits = lifecycle.False(provisioning, "BufferEmpty", "")
	case lacking > 0:
		fits = lifecycle.False(provisioning, "RequiresNewCapacity", fmt.Sprintf("no ready node has room for %d of its %d pods", lacking, pods))
	}
	for _, condition := range []metav1.Condition{resolved, fits} {
		condition.ObservedGeneration, condition.LastTransitionTime = b.Generation, metav1.NewTime(now.Truncate(time.Second))
		meta.SetStatusCondition(&b.Status.Conditions, condition)
	}
	return b
}
