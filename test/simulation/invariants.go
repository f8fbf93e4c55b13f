package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// Invariant is a promise that Tenon keeps under every fault.
type Invariant string

// These hold at every step.
const (
	OneInstancePerClaim Invariant = "at most one instance per claim"
	OneNodePerNeed      Invariant = "no second node for one need"
	LimitsHold          Invariant = "limits hold"
	TaintsBeforePods    Invariant = "no pod binds before its node's taints are in place"
	CordonsUntouched    Invariant = "no person's cordon is touched"
	BudgetsHold         Invariant = "budgets hold"
	PDBsHold            Invariant = "PDBs hold"
	ProtectedPodsStay   Invariant = "no protected pod is evicted"
	ReplacementsFirst   Invariant = "no voluntary drain starts before its replacements are ready"
	NoPanic             Invariant = "nothing panics"
)

// These hold at rest.
const (
	FeasiblePodsRun Invariant = "every feasible pod runs"
	NoInstanceLeft  Invariant = "no instance is left over"
	NoClaimLeft     Invariant = "no claim is left over"
	NoFinalizerLeft Invariant = "no finalizer is left over"
	NoTaintLeft     Invariant = "no Tenon taint is left over"
	ComesToRest     Invariant = "Tenon stops writing"
)

// judge checks the invariants against the true state of the server and the cloud.
type judge struct {
	*simulation
	// orders are by claim name. One is dropped once its node has opened, or is lost.
	orders    map[string]needs
	moves     moves
	lastWrite time.Duration
}

func newJudge(s *simulation) *judge {
	return &judge{simulation: s, orders: map[string]needs{}, moves: moves{awaited: map[string]map[string]bool{}}}
}

func (j *judge) observe(c change) {
	switch after := c.after.(type) {
	case *karpv1.NodeClaim:
		if c.before == nil {
			j.checkNeed(after)
			j.checkLimits()
		} else {
			j.checkDisruption(c.before.(*karpv1.NodeClaim), after, c.author)
		}
	case *corev1.Pod:
		switch before, _ := c.before.(*corev1.Pod); {
		case before == nil:
		case before.Spec.NodeName != after.Spec.NodeName:
			j.checkBinding(after)
		case c.author == byTenon && before.DeletionTimestamp == nil && after.DeletionTimestamp != nil:
			j.checkStop(before)
		}
	case *corev1.Node:
		if c.author == byTenon && cordonDiffers(c.before.(*corev1.Node), after) {
			j.fail(CordonsUntouched, "Tenon changed the cordon of %s", after.Name)
		}
		if j.hasShownItsWorth(after) {
			j.closeOrder(after.Name)
		}
	}
}

func cordonDiffers(a, b *corev1.Node) bool {
	return a.Spec.Unschedulable != b.Spec.Unschedulable ||
		hasTaint(a.Spec.Taints, corev1.TaintNodeUnschedulable) != hasTaint(b.Spec.Taints, corev1.TaintNodeUnschedulable)
}

func (j *judge) checkLaunch(launched *machine) {
	for _, m := range j.cloud.running {
		if m != launched && m.claim.Name == launched.claim.Name {
			j.fail(OneInstancePerClaim, "%s has both %s and %s", m.claim.Name, m.ProviderID, launched.ProviderID)
		}
	}
	j.checkLimits()
}

// usage counts a pool's claims and their instances' CPUs. Limits leave out a claim that is being deleted, or whose Node is.
func (j *judge) usage(pool string) model.Resources {
	used := model.Resources{}
	for _, claim := range all[*karpv1.NodeClaim](j.api.store) {
		node := nodeWith(j.api.store, claim.Status.ProviderID)
		if claim.Labels[karpv1.LabelNodePool] != pool || claim.DeletionTimestamp != nil || node != nil && node.DeletionTimestamp != nil {
			continue
		}
		used[model.ResourceNodes]++
		for _, m := range j.cloud.running {
			if m.claim.Name == claim.Name {
				used.Add(m.Capacity)
			}
		}
	}
	return used
}

func withinLimits(pool *karpv1.NodePool, used model.Resources) bool {
	for name, limit := range model.ResourcesOf(pool.Spec.Limits) {
		if used[name] > limit {
			return false
		}
	}
	return true
}

func (j *judge) checkLimits() {
	for _, pool := range j.scenario.pools {
		if used := j.usage(pool.Name); !withinLimits(pool, used) {
			j.fail(LimitsHold, "%s uses %v, over its limits of %v", pool.Name, used, model.ResourcesOf(pool.Spec.Limits))
		}
	}
}

func (j *judge) checkBinding(pod *corev1.Pod) {
	m, node := j.cloud.with(pod.Spec.NodeName), nodeWith(j.api.store, pod.Spec.NodeName)
	if m == nil || tolerates(pod.Spec.Tolerations, unregistered()) {
		return
	}
	if !isDaemon(pod) {
		j.closeOrder(m.ProviderID)
	}
	due := m.claim.Spec.Taints
	if !m.agentDone {
		due = slices.Concat(due, m.claim.Spec.StartupTaints)
	}
	for _, taint := range due {
		if !hasTaint(node.Spec.Taints, taint.Key) {
			j.fail(TaintsBeforePods, "%s was bound to %s, which lacks %s", pod.Name, node.Name, taint.Key)
		}
	}
}
