package simulation

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// moves is what the judge has seen of Tenon's moves. It does not rely on their records to name the replacements.
type moves struct {
	// latest is the lead of the move that began last.
	latest string
	// awaited has, by lead, the replacements that have yet to initialize.
	awaited   map[string]map[string]bool
	committed int
}

func (j *judge) noteReplacement(claim *karpv1.NodeClaim) {
	for _, names := range j.moves.awaited {
		if _, known := names[claim.Name]; known {
			return
		}
	}
	j.moves.awaited[j.moves.latest][claim.Name] = true
}

func (j *judge) checkDisruption(before, after *karpv1.NodeClaim, author string) {
	for _, names := range j.moves.awaited {
		if names[after.Name] && meta.IsStatusConditionTrue(after.Status.Conditions, karpv1.ConditionInitialized) {
			names[after.Name] = false
		}
	}
	if author != byTenon || !lifecycle.HasDisruptionRecord(after) {
		return
	}
	lead, node := model.MoveOf(after.Annotations), nodeWith(j.api.store, after.Status.ProviderID)
	if !lifecycle.HasDisruptionRecord(before) {
		j.checkBudget(after.Labels[karpv1.LabelNodePool])
		if lead == after.Name {
			j.moves.latest, j.moves.awaited[lead] = lead, map[string]bool{}
		}
	}
	// A move that launches more replacements says so first.
	if record, _ := lifecycle.DisruptionRecordOf(after); lead == after.Name && record.Move.Stage == lifecycle.MoveRecording &&
		before.Annotations[lifecycle.AnnotationDisruption] != after.Annotations[lifecycle.AnnotationDisruption] {
		j.moves.latest = lead
	}
	byChoice := node != nil && node.DeletionTimestamp == nil && j.cloud.with(node.Name) != nil
	if !byChoice || before.DeletionTimestamp != nil || after.DeletionTimestamp == nil {
		return
	}
	if lead != "" {
		j.moves.committed++
	}
	for name, starting := range j.moves.awaited[lead] {
		if starting {
			j.fail(ReplacementsFirst, "%s was deleted before its replacement %s had initialized", after.Name, name)
		}
	}
}

func (j *judge) checkBudget(name string) {
	pool := j.scenario.pools[slices.IndexFunc(j.scenario.pools, func(pool *karpv1.NodePool) bool { return pool.Name == name })]
	budget, err := strconv.Atoi(pool.Spec.Disruption.Budgets[0].Nodes)
	if err != nil {
		return // It is 100%.
	}
	var chosen []string
	for _, claim := range all[*karpv1.NodeClaim](j.api.store) {
		record, ok := lifecycle.DisruptionRecordOf(claim)
		if ok && record.Reason != lifecycle.DisruptionReasonStuckEmpty && claim.Labels[karpv1.LabelNodePool] == name &&
			!meta.IsStatusConditionTrue(claim.Status.Conditions, karpv1.ConditionInstanceTerminating) {
			chosen = append(chosen, claim.Name)
		}
	}
	if len(chosen) > budget {
		j.fail(BudgetsHold, "%v are leaving together, under a budget of %d", chosen, budget)
	}
}

// checkStop judges Tenon's eviction or deletion of a pod.
func (j *judge) checkStop(pod *corev1.Pod) {
	if protected(pod) {
		j.fail(ProtectedPodsStay, "Tenon stopped %s", pod.Name)
	}
	if pdb := pdbOf(j.api.store, pod); pdb != nil && healthy(pod) && surplus(j.api.store, pdb) < 0 {
		j.fail(PDBsHold, "Tenon stopped %s, which its PDB needs", pod.Name)
	}
}
