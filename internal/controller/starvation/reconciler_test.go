package starvation

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/apitest"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

type anyCloud struct{ cloud.Provider }

func (anyCloud) NodeClassKinds() []schema.GroupVersionKind { return apitest.ClassKinds() }

func cpu(millis int64) corev1.ResourceList { return model.Resources{corev1.ResourceCPU: millis}.List() }

func asking(millis int64) []corev1.Container {
	return []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: cpu(millis)}}}
}

// The node has one CPU, of which the DaemonSet's pod needs half.
func TestAFullNodeIsMarkedOrItsWarningSaysWhyItStays(t *testing.T) {
	const drifts = "counts as drifted"
	for name, c := range map[string]struct {
		// asks and holds are the other pod's millicores: in its spec, and in its status.
		asks, holds                int64
		infeasible, static, noPool bool
		fate                       string
	}{
		"room enough":             {asks: 500, holds: 500},
		"too full":                {asks: 600, holds: 600, fate: drifts},
		"a resize that cannot be": {asks: 9000, holds: 500, infeasible: true},
		"a shrink yet to happen":  {asks: 100, holds: 600, fate: drifts},
		"a static pool":           {asks: 600, holds: 600, static: true, fate: "stays, since its static pool would launch no larger one"},
		"no pool":                 {asks: 600, holds: 600, noPool: true, fate: "stays, since it has no pool"},
	} {
		t.Run(name, func(t *testing.T) {
			clock := clocktesting.NewFakeClock(time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC))
			claim, node := apitest.RunningNode("a", clock.Now())
			claim.Annotations = map[string]string{model.AnnotationHourlyPrice: "0.1"}
			node.Status.Allocatable = cpu(1000)
			pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: apitest.Pool}}
			if c.static {
				pool.Spec.Replicas = new(int64(1))
			}
			if c.noPool {
				delete(claim.Labels, karpv1.LabelNodePool)
			}
			other := apitest.RunningPod("other", node.Name)
			other.Spec.Containers = asking(c.asks)
			other.Status.ContainerStatuses = []corev1.ContainerStatus{{
				Name: "main", AllocatedResources: cpu(c.holds), Resources: &corev1.ResourceRequirements{Requests: cpu(c.holds)},
			}}
			if c.infeasible {
				other.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible}}
			}
			agent := waitingFor(node.Name, 500)
			api := apitest.New(t, pool, claim, node, other, agent)

			r := &Reconciler{Client: api.Cached(), Provider: anyCloud{}, Clock: clock, Recorder: event.NewRecorder(api, clock)}
			_, err := r.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(agent)})
			api.Must(err)

			var want []string
			if c.fate != "" {
				warning := " DaemonSetPodStarved: Node a has no room (cpu) for the DaemonSet pod default/agent, and " + c.fate +
					"; a DaemonSet of higher priority would make room at once"
				want = []string{agent.Name + warning, node.Name + warning}
			}
			if diff := cmp.Diff(want, api.Events); diff != "" {
				t.Errorf("events (-want +got):\n%s", diff)
			}
			api.Exists(claim)
			if marked := claim.Annotations[lifecycle.AnnotationStarved] == "default/agent"; marked != (c.fate == drifts) {
				t.Errorf("the claim has the annotations %v", claim.Annotations)
			}
		})
	}
}

// waitingFor returns a DaemonSet's pod that has yet to bind to its node.
func waitingFor(node string, millis int64) *corev1.Pod {
	pod := apitest.DaemonPod("agent", "")
	pod.OwnerReferences[0].Controller = new(true)
	pod.Spec.Containers, pod.Status.Phase = asking(millis), corev1.PodPending
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}},
	}}
	return pod
}
