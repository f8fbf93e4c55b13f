package e2e

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// newLoneService is one replica under a PDB that allows no eviction.
func newLoneService() (*appsv1.Deployment, *policyv1.PodDisruptionBudget) {
	app := newDeployment("web", 1, "1")
	app.Annotations = map[string]string{lifecycle.AnnotationSurge: "true"}
	app.Spec.Template.Annotations[kubelet.ReadyDelayAnnotation] = "3s"
	return app, &policyv1.PodDisruptionBudget{
		ObjectMeta: *app.ObjectMeta.DeepCopy(),
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1)), Selector: app.Spec.Selector},
	}
}

func isReleased(pod *corev1.Pod) bool { return pod.Annotations[model.AnnotationSurged] != "" }

// wantAlwaysServed fails if no pod was Ready at some time after the first was.
func (c *cluster) wantAlwaysServed() {
	c.t.Helper()
	serving, began := sets.New[string](), false
	for _, v := range c.podHistory() {
		ready := slices.ContainsFunc(v.object.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		serving.Delete(v.object.Name)
		if ready && !v.gone && !isDeleted(v.object) {
			serving, began = serving.Insert(v.object.Name), true
		}
		if began && len(serving) == 0 {
			c.t.Fatalf("no pod was Ready at revision %d", v.revision)
		}
	}
}

func TestAOneReplicaServiceIsNeverDownThroughAConsolidationAndACrash(t *testing.T) {
	c := newCluster(t)
	app, pdb := newLoneService()
	pool, old, tenon := c.oversizedNode(app)
	c.create(pdb)
	c.consolidate(pool)
	c.waitForPods(1, "released", isReleased)
	tenon.restart()
	c.waitForGone(old)

	if pod := c.waitForRunning("web", 1)[0]; isReleased(pod) || pod.Spec.NodeName == old.Status.NodeName {
		t.Errorf("the old pod %s still runs", pod.Name)
	}
	c.wantAlwaysServed()
	c.wantClaimsEver(2)
	c.refresh(app)
	if app.Generation != 1 {
		t.Error("the Deployment was edited")
	}
}

func TestAReleasedPodIsGivenBackWhenItsMoveIsCalledOff(t *testing.T) {
	c := newCluster(t)
	app, pdb := newLoneService()
	app.Spec.Template.Annotations["example.com/owner"] = "shop"
	pool, old, tenon := c.oversizedNode(app)
	first := c.pods("web")[0]
	c.create(pdb)
	c.consolidate(pool)
	c.waitForPods(1, "released", isReleased)
	tenon.kill()
	successor := c.waitForPods(1, "new", func(pod *corev1.Pod) bool { return pod.Name != first.Name })[0]
	c.update(successor, func() { successor.Annotations[kubelet.NotReadyAnnotation] = "true" })
	c.annotateSystem(lifecycle.AnnotationDisruptionMode, "off")
	tenon.start()

	c.waitForEvent("ConsolidationRejected", old.Name, "disruption is set to off")
	c.waitForGone(successor)
	c.waitFor(first, "its ReplicaSet", func() bool { return !isReleased(first) && lifecycle.DeploymentOf(first) == "web" })
	if first.Annotations["example.com/owner"] != "shop" {
		t.Errorf("the pod has lost its own annotations, and has %v", first.Annotations)
	}
	c.waitForNoTaints()
	c.wantAlwaysServed()
}
