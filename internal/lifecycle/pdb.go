package lifecycle

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// AtFullHealth returns copies of the PDBs with the allowance that they would have were all their pods healthy.
func AtFullHealth(pdbs []*policyv1.PodDisruptionBudget, pods []*corev1.Pod) []policyv1.PodDisruptionBudget {
	healed := make([]policyv1.PodDisruptionBudget, len(pdbs))
	for i, pdb := range pdbs {
		healed[i] = *pdb
	}
	covered := map[*policyv1.PodDisruptionBudget]int{}
	for _, pod := range pods {
		for _, pdb := range pdbsOf(pod, healed) {
			if podLive(pod) {
				covered[pdb]++
			}
		}
	}
	for i := range healed {
		healed[i].Status.DisruptionsAllowed = int32(AllowedAtFullHealth(&healed[i], covered[&healed[i]]))
	}
	return healed
}

// AllowedAtFullHealth is how many of so many healthy pods a PDB lets go.
func AllowedAtFullHealth(pdb *policyv1.PodDisruptionBudget, pods int) int {
	// A value that cannot be read comes back as zero.
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MaxUnavailable, pods, true)
	if pdb.Spec.MaxUnavailable == nil {
		needed, _ := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MinAvailable, pods, true)
		allowed = pods - needed
	}
	return max(allowed, 0)
}

// Unevicted returns the workload pods that would stop only with their node.
func Unevicted(pods []corev1.Pod) (staying []corev1.Pod) {
	for i := range pods {
		if pod := &pods[i]; podLive(pod) && podMovable(pod) && podUnevicted(pod) {
			staying = append(staying, *pod)
		}
	}
	return staying
}

// UnpacedPDBs returns the PDBs of the Unevicted pods. No eviction debits them, so only one of their nodes may leave at a time.
func UnpacedPDBs(pods []corev1.Pod, pdbs []policyv1.PodDisruptionBudget) (unpaced []*policyv1.PodDisruptionBudget) {
	for _, pod := range Unevicted(pods) {
		unpaced = append(unpaced, pdbsOf(&pod, pdbs)...)
	}
	return unpaced
}

// waives reports whether a PDB lets a pod go whatever its allowance, because the pod is unhealthy.
func waives(pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	policy := pdb.Spec.UnhealthyPodEvictionPolicy
	return policy != nil && *policy == policyv1.AlwaysAllow && !podReady(pod)
}

func pdbsOf(pod *corev1.Pod, pdbs []policyv1.PodDisruptionBudget) (covering []*policyv1.PodDisruptionBudget) {
	for i := range pdbs {
		if pdbs[i].Namespace != pod.Namespace {
			continue
		}
		// Like the Eviction API, pass over a selector that cannot be read.
		selector, err := metav1.LabelSelectorAsSelector(pdbs[i].Spec.Selector)
		if err == nil && selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, &pdbs[i])
		}
	}
	return covering
}
