package e2e

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

func TestEmptyNodesGoAfterConsolidateAfterWithinTheBudget(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	pool := newPool("default")
	pool.Spec.Disruption.ConsolidateAfter, pool.Spec.Disruption.Budgets = "4s", []karpv1.Budget{{Nodes: "1"}}
	machines := c.occupiedMachines(pool, 4)
	empty, protected, busy := machines[:2], machines[2], machines[3]
	c.create(newDaemon("agent", "10m"))
	c.waitForRunning("agent", 4)
	c.update(protected.node, func() {
		metav1.SetMetaDataAnnotation(&protected.node.ObjectMeta, karpv1.AnnotationDoNotDisrupt, "true")
	})

	vacated := time.Now()
	c.delete(protected.pod, empty[0].pod, empty[1].pod)
	c.waitForGone(empty[0].claim, empty[0].node, empty[1].claim, empty[1].node)
	c.waitForEvent("DisruptionBlocked", protected.node.Name, karpv1.AnnotationDoNotDisrupt)
	c.waitForCondition(busy.claim, karpv1.ConditionConsolidatable)

	nodes, claims := c.nodeHistory(), c.claimHistory()
	var chosen, ending []int64
	for _, m := range empty {
		versions := claims.of(m.claim.Name)
		recorded := firstVersion(t, versions, lifecycle.HasDisruptionRecord)
		tainted := firstVersion(t, nodes.of(m.node.Name), hasDisruptedTaint)
		if recorded.at.Sub(vacated) < 4*time.Second {
			t.Errorf("%s was chosen %s after its pod left", m.node.Name, recorded.at.Sub(vacated))
		}
		if tainted.revision < recorded.revision || tainted.revision > firstVersion(t, versions, isDeleted).revision {
			t.Errorf("%s was not tainted between its record and its deletion", m.node.Name)
		}
		if _, excluded := tainted.object.Labels[corev1.LabelNodeExcludeBalancers]; excluded {
			t.Errorf("%s left its load balancers before the commit", m.node.Name)
		}
		chosen = append(chosen, recorded.revision)
		ending = append(ending, firstVersion(t, versions, hasCondition(karpv1.ConditionInstanceTerminating)).revision)
		c.waitForEvent("DisruptionTerminating", m.claim.Name, "Empty")
	}
	if slices.Max(chosen) < slices.Min(ending) {
		t.Error("two nodes were leaving at once under a budget of one")
	}
	for _, m := range []*machine{protected, busy} {
		if len(nodes.of(m.node.Name).where(hasDisruptedTaint)) > 0 {
			t.Errorf("%s, launched for %s, was tainted", m.node.Name, m.pod.Name)
		}
	}
	c.wantInstances(2)
}

func TestAPodThatLandsAsItsNodeIsJudgedEmptyKeepsIt(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	pool := newPool("default")
	pool.Spec.Disruption.ConsolidateAfter = "0s"
	m := c.occupiedMachines(pool, 1)[0]
	c.update(m.node, func() { m.node.Spec.Unschedulable = true })
	c.delete(m.pod)
	c.waitFor(m.node, "the taint", func() bool { return hasDisruptedTaint(m.node) })

	// A scheduler that had not seen the taint binds a pod. The kill holds the moment
	// still, and leaves the next controller to find the record.
	tenon.kill()
	late := m.newPod("late")
	late.Annotations[karpv1.AnnotationDoNotDisrupt] = "true"
	c.create(late)
	tenon.start()

	c.waitForEvent("ConsolidationRejected", m.node.Name, "no longer empty")
	c.waitFor(m.node, "the taint to go", func() bool { return !hasDisruptedTaint(m.node) })
	c.waitFor(m.claim, "the record to go", func() bool {
		return !lifecycle.HasDisruptionRecord(m.claim) && !hasCondition(karpv1.ConditionDisruptionReason)(m.claim)
	})
	c.waitForRunning("late", 1)
	if isDeleted(m.claim) || !m.node.Spec.Unschedulable {
		t.Errorf("want the node kept and still cordoned; the claim is %s, the node %s", summarize(m.claim), summarize(m.node))
	}

	// A kill at the same point, with no pod, ends in the removal.
	c.delete(late)
	c.waitFor(m.node, "the taint again", func() bool { return hasDisruptedTaint(m.node) })
	tenon.restart()
	c.waitForGone(m.claim, m.node)
	c.wantInstances(0)
}

func TestLeftoverDisruptedTaintsAreClearedAfterARestart(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	machines := c.occupiedMachines(newPool("default"), 3)
	tenon.kill()

	spellings := []corev1.Taint{
		{Key: "karpenter.sh/disrupted", Effect: corev1.TaintEffectNoSchedule},
		{Key: "karpenter.sh/disrupting", Effect: corev1.TaintEffectNoSchedule},
		{Key: "karpenter.sh/disruption", Value: "disrupting", Effect: corev1.TaintEffectNoSchedule},
	}
	theirs := corev1.Taint{Key: "example.com/theirs", Effect: corev1.TaintEffectNoSchedule}
	for i, m := range machines {
		c.update(m.node, func() {
			m.node.Spec.Unschedulable, m.node.Spec.Taints = true, append(m.node.Spec.Taints, spellings[i], theirs)
		})
	}
	claim := machines[0].claim
	c.refresh(claim)
	lifecycle.ClaimConditions(claim).Set(lifecycle.TrueBecause(karpv1.ConditionDisruptionReason, "Drifted", "Drifted"), time.Now())
	c.must(c.client.Status().Update(t.Context(), claim))
	unmanaged := newNode("unmanaged")
	unmanaged.Spec.Taints = slices.Clone(spellings)
	c.create(unmanaged)

	tenon.start()
	for i, m := range machines {
		c.waitFor(m.node, spellings[i].Key+" to go", func() bool { return !nodeHasTaint(m.node, spellings[i].Key, "") })
		if !m.node.Spec.Unschedulable || !nodeHasTaint(m.node, theirs.Key, "") {
			t.Errorf("%s lost its cordon or another's taint: %s", m.node.Name, summarize(m.node))
		}
	}
	c.waitFor(claim, "the reason to go", func() bool { return !hasCondition(karpv1.ConditionDisruptionReason)(claim) })
	c.refresh(unmanaged)
	if !hasDisruptedTaint(unmanaged) {
		t.Error("a node that Tenon does not manage lost its taint")
	}
	if launched := c.claimHistory().names(); len(launched) != len(machines) {
		t.Errorf("the leftovers caused launches: %v", launched)
	}
}
