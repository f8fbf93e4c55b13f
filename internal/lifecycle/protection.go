package lifecycle

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// Protection is what a pod's do-not-disrupt annotation amounts to at some time.
type Protection struct {
	Active bool
	// Until is when a protection given as a duration runs out, or ran out.
	Until time.Time
	// Invalid marks a value that protects nothing.
	Invalid bool
}

// ProtectionOf reads a pod's do-not-disrupt annotation.
func ProtectionOf(pod *corev1.Pod, now time.Time) Protection {
	value, ok := pod.Annotations[karpv1.AnnotationDoNotDisrupt]
	if !ok || !podLive(pod) {
		return Protection{}
	}
	if value == "true" {
		return Protection{Active: true}
	}
	length, err := time.ParseDuration(value)
	if err != nil || length <= 0 {
		return Protection{Invalid: true}
	}
	if pod.Status.StartTime == nil {
		return Protection{Active: true}
	}
	until := pod.Status.StartTime.Add(length)
	return Protection{Active: now.Before(until), Until: until}
}

// Blocker is what keeps a node from being removed by choice. The zero value is nothing.
type Blocker struct {
	Why string
	// Passing marks a PDB that is used up just now.
	Passing bool
	// Until is when a pod's protection runs out, if it does.
	Until time.Time
}

// DisruptionBlocker says what keeps a node from being removed by choice, or
// returns "" if nothing does.
func DisruptionBlocker(node *corev1.Node, pods []corev1.Pod, pdbs []policyv1.PodDisruptionBudget, now time.Time) string {
	return FindBlocker(node, pods, pdbs, func(*corev1.Pod) bool { return false }, now).Why
}

// FindBlocker is DisruptionBlocker for a move, in which some pods surge. Those bring their own allowance under a PDB.
func FindBlocker(node *corev1.Node, pods []corev1.Pod, pdbs []policyv1.PodDisruptionBudget, surges func(*corev1.Pod) bool, now time.Time) Blocker {
	blocked := func(format string, args ...any) Blocker { return Blocker{Why: fmt.Sprintf(format, args...)} }
	if node.Annotations[karpv1.AnnotationDoNotDisrupt] == "true" {
		return blocked("the node is annotated %s", karpv1.AnnotationDoNotDisrupt)
	}
	var passing Blocker
	// Pods that stay are not evicted one by one, so no PDB paces them: they all stop at once.
	stopping := map[*policyv1.PodDisruptionBudget]int32{}
	for i := range pods {
		pod := &pods[i]
		if protection := ProtectionOf(pod, now); protection.Active {
			return Blocker{Why: fmt.Sprintf("pod %s is annotated %s", podKey(pod), karpv1.AnnotationDoNotDisrupt), Until: protection.Until}
		}
		// A node agent that is never evicted has no work left once its node is gone.
		if !podLive(pod) || podStatic(pod) || podUnevicted(pod) && podOfDaemonSet(pod) {
			continue
		}
		covering := pdbsOf(pod, pdbs)
		if len(covering) > 1 && !podUnevicted(pod) {
			return blocked("pod %s cannot be evicted, because PDBs %s and %s both cover it",
				podKey(pod), covering[0].Name, covering[1].Name)
		}
		for _, pdb := range covering {
			if waives(pdb, pod) {
				continue
			}
			if pdb.Status.DisruptionsAllowed <= 0 {
				if passing.Why == "" && !surges(pod) {
					passing = Blocker{Why: fmt.Sprintf("PDB %s/%s allows no disruption of pod %s", pdb.Namespace, pdb.Name, pod.Name), Passing: true}
				}
				continue
			}
			if podUnevicted(pod) {
				stopping[pdb]++
			}
			if stopping[pdb] > pdb.Status.DisruptionsAllowed {
				return blocked("pods that tolerate %s would stop together and break PDB %s/%s",
					karpv1.TaintKeyDisrupted, pdb.Namespace, pdb.Name)
			}
		}
	}
	return passing
}
