package simulation

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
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

// needs are pods that want a node, by name.
type needs map[string]*corev1.Pod

// note adds the pods that are unbound, or on a node that is leaving.
func (n needs) note(view store) {
	for _, pod := range all[*corev1.Pod](view) {
		if !isDaemon(pod) && (pod.Spec.NodeName == "" || leaving(view, pod.Spec.NodeName)) {
			n[pod.Name] = pod
		}
	}
}

func leaving(view store, name string) bool {
	node, claim := nodeWith(view, name), claimWith(view, name)
	return node == nil || claim == nil || node.DeletionTimestamp != nil || claim.DeletionTimestamp != nil ||
		hasTaint(node.Spec.Taints, karpv1.TaintKeyDisrupted)
}

// noteOrder records what Tenon could see waiting when it first asked for a claim.
func (j *judge) noteOrder(claim *karpv1.NodeClaim, waiting needs) {
	if claim.Annotations[lifecycle.AnnotationReplaces] != "" {
		j.noteReplacement(claim)
	} else if j.orders[claim.Name] == nil {
		j.orders[claim.Name] = maps.Clone(waiting)
	}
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
		if before, _ := c.before.(*corev1.Node); c.author == byTenon && (before.Spec.Unschedulable != after.Spec.Unschedulable ||
			hasTaint(before.Spec.Taints, corev1.TaintNodeUnschedulable) != hasTaint(after.Spec.Taints, corev1.TaintNodeUnschedulable)) {
			j.fail(CordonsUntouched, "Tenon changed the cordon of %s", after.Name)
		}
		if j.hasShownItsWorth(after) {
			j.closeOrder(after.Name)
		}
	}
}

// hasShownItsWorth reports whether a pod that a node does not take by now may rightly get another.
func (j *judge) hasShownItsWorth(node *corev1.Node) bool {
	m := j.cloud.with(node.Name)
	return m == nil || node.Spec.Unschedulable || node.DeletionTimestamp != nil ||
		j.cloud.undersized && node.Labels[karpv1.LabelRegistered] == "true" ||
		!m.warming && node.Labels[karpv1.LabelInitialized] == "true"
}

func (j *judge) closeOrder(providerID string) {
	if m := j.cloud.with(providerID); m != nil {
		delete(j.orders, m.claim.Name)
	} else if claim := claimWith(j.api.store, providerID); claim != nil {
		delete(j.orders, claim.Name)
	}
}

// checkNeed holds the claims whose nodes are still on their way to the pods that
// they were bought for: together they may not be for more pods than were waiting.
func (j *judge) checkNeed(created *karpv1.NodeClaim) {
	var names []string
	bought, waiting := 0, needs{}
	for _, claim := range all[*karpv1.NodeClaim](j.api.store) {
		overdue := j.clock.Since(claim.CreationTimestamp.Time) >= j.patienceWith(claim)
		if j.orders[claim.Name] == nil || claim.DeletionTimestamp != nil || overdue || j.mayProveTooSmall(claim) {
			continue
		}
		names = append(names, claim.Name)
		maps.Copy(waiting, j.orders[claim.Name])
		for pair := range strings.SplitSeq(claim.Annotations[model.AnnotationPlannedPods], ",") {
			_, text, _ := strings.Cut(pair, "=")
			count, _ := strconv.Atoi(text)
			bought += max(count, 1)
		}
	}
	wanted := 0
	for _, pod := range waiting {
		// As its peers come and go, a spread pod's need can move from zone to zone.
		if wanted++; len(pod.Spec.TopologySpreadConstraints) > 0 {
			wanted += len(j.scenario.zones) - 1
		}
	}
	if bought > wanted {
		j.fail(OneNodePerNeed, "with %s, the claims %v are for %d pods, but only %v waited", created.Name, names, bought, slices.Sorted(maps.Keys(waiting)))
	}
}

func (j *judge) mayProveTooSmall(claim *karpv1.NodeClaim) bool {
	requests := model.ResourcesOf(claim.Spec.Resources.Requests)
	return slices.ContainsFunc(j.scenario.types, func(t *model.InstanceType) bool {
		return t.Allocatable.Covers(requests) && !model.ResourcesOf(j.cloud.trueAllocatable(t.Capacity, t.Allocatable)).Covers(requests)
	})
}

// patienceWith is how long a claim's pods must at least wait for it.
func (j *judge) patienceWith(claim *karpv1.NodeClaim) time.Duration {
	if node := nodeWith(j.api.store, claim.Status.ProviderID); node != nil && hasTaint(node.Spec.Taints, keyUndeclared) {
		return j.scenario.policy.Taints.Grace
	}
	return j.scenario.policy.Timeouts.Initialization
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
