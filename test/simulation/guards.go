package simulation

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// This file is what Kubernetes does about PDBs and protected pods. A PDB has the name of its app.

func healthy(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
}

func protected(pod *corev1.Pod) bool { return pod.Annotations[karpv1.AnnotationDoNotDisrupt] == "true" }

// surplus is how many more healthy pods an app has than its PDB asks for.
func surplus(s store, pdb *policyv1.PodDisruptionBudget) int32 {
	count := -pdb.Spec.MinAvailable.IntVal
	for _, pod := range all[*corev1.Pod](s) {
		if pod.Labels[labelApp] == pdb.Name && healthy(pod) {
			count++
		}
	}
	return count
}

func pdbOf(s store, pod *corev1.Pod) *policyv1.PodDisruptionBudget {
	return named[*policyv1.PodDisruptionBudget](s, pod.Labels[labelApp])
}

func evictable(s store, pod *corev1.Pod) bool {
	return !healthy(pod) || pdbOf(s, pod) == nil || surplus(s, pdbOf(s, pod)) > 0
}

func (c *cluster) countAllowances() {
	for _, pdb := range all[*policyv1.PodDisruptionBudget](c.api.store) {
		if allowed := max(surplus(c.api.store, pdb), 0); allowed != pdb.Status.DisruptionsAllowed {
			edit(c.api, "pdb controller", pdb, func(pdb *policyv1.PodDisruptionBudget) { pdb.Status.DisruptionsAllowed = allowed })
		}
	}
}
