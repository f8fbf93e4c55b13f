package operator

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

func TestTheCacheKeepsAllThatPlanningReadsOfAPod(t *testing.T) {
	transform := newTransform()
	for name, edit := range map[string]func(*corev1.Pod){
		"a replica": func(*corev1.Pod) {},
		"one with other requests": func(p *corev1.Pod) {
			p.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("2")
		},
		"one that has yet to shrink": func(p *corev1.Pod) {
			p.Status.ContainerStatuses[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("3")
		},
		"one that cannot grow": func(p *corev1.Pod) {
			p.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("99")
			p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible})
		},
		"a protected one": func(p *corev1.Pod) { p.Annotations[karpv1.AnnotationDoNotDisrupt] = "true" },
	} {
		for _, pod := range []*corev1.Pod{appPod(t, 0, "node"), appPod(t, 1, "node")} {
			if strings.HasSuffix(pod.Name, "-1") {
				edit(pod)
			}
			want := ingest.Pod(pod.DeepCopy())
			if _, err := transform(pod); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, ingest.Pod(pod), cmp.AllowUnexported(model.Pod{})); diff != "" {
				t.Errorf("%s (-whole +cached):\n%s", name, diff)
			}
		}
	}
}
