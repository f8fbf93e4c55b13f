package lifecycle

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// DrainStep is what a drain does now.
type DrainStep struct {
	// Evict are the pods whose turn it is.
	Evict []*corev1.Pod
	// Delete are the pods that must stop now to meet the deadline, whatever protects them.
	Delete []PodDeletion
	// Remaining are all the pods that the drain waits for, in drain order.
	Remaining []*corev1.Pod
	// Tolerating are running pods that are left to stop with the node because they tolerate its taint.
	Tolerating []*corev1.Pod
	// Wake is when the answer changes with time alone, or zero.
	Wake time.Time
}

// PodDeletion is a pod to delete, and the grace period that it gets.
type PodDeletion struct {
	Pod          *corev1.Pod
	GraceSeconds int64
}

// NextDrainStep decides what to do with the pods of a node that is leaving. A
// zero deadline means that the drain may take any time.
func NextDrainStep(pods []corev1.Pod, deadline, now time.Time) DrainStep {
	var step DrainStep
	for i := range pods {
		switch pod := &pods[i]; {
		case podFinished(pod) || podStatic(pod) || podStuck(pod, now):
		case !podStays(pod) || podDrainsLast(pod):
			step.Remaining = append(step.Remaining, pod)
		case podLive(pod):
			step.Tolerating = append(step.Tolerating, pod)
		}
	}
	slices.SortFunc(step.Remaining, inDrainOrder)
	slices.SortFunc(step.Tolerating, inDrainOrder)

	for _, pod := range step.Remaining {
		if pod.DeletionTimestamp != nil {
			step.awaitStop(pod, deadline, now)
			continue
		}
		if !deadline.IsZero() {
			lastCall := deadline.Add(-gracePeriod(pod))
			if !now.Before(lastCall) {
				step.Delete = append(step.Delete, PodDeletion{pod, secondsLeft(deadline, now)})
				continue
			}
			step.Wake = Earliest(step.Wake, lastCall)
		}
		if protection := ProtectionOf(pod, now); protection.Active {
			step.Wake = Earliest(step.Wake, protection.Until)
		} else if drainGroup(pod) == drainGroup(step.Remaining[0]) {
			step.Evict = append(step.Evict, pod)
		}
	}
	return step
}

// awaitStop waits for a terminating pod, and hurries it if it would outlast the deadline.
func (s *DrainStep) awaitStop(pod *corev1.Pod, deadline, now time.Time) {
	s.Wake = Earliest(s.Wake, pod.DeletionTimestamp.Add(stuckAfter+time.Second))
	if deadline.IsZero() || !pod.DeletionTimestamp.After(deadline) {
		return
	}
	// The API server ignores a grace period that is no shorter than the one in force.
	if grace := secondsLeft(deadline, now); pod.DeletionGracePeriodSeconds == nil || grace < *pod.DeletionGracePeriodSeconds {
		s.Delete = append(s.Delete, PodDeletion{pod, grace})
	}
}

// drainGroup ranks pods so that those which serve others leave after them.
func drainGroup(pod *corev1.Pod) (group int) {
	if podStays(pod) {
		return 4
	}
	if podOfDaemonSet(pod) {
		group++
	}
	if name := pod.Spec.PriorityClassName; name == "system-cluster-critical" || name == "system-node-critical" {
		group += 2
	}
	return group
}

func inDrainOrder(a, b *corev1.Pod) int {
	return cmp.Or(cmp.Compare(drainGroup(a), drainGroup(b)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func gracePeriod(pod *corev1.Pod) time.Duration {
	// The cap keeps "as long as it takes", spelt as a huge number, from overflowing.
	const century = 100 * 365 * 24 * 60 * 60
	seconds := int64(corev1.DefaultTerminationGracePeriodSeconds)
	if pod.Spec.TerminationGracePeriodSeconds != nil {
		seconds = min(*pod.Spec.TerminationGracePeriodSeconds, century)
	}
	return time.Duration(seconds) * time.Second
}

// secondsLeft is never 0, which would drop the Pod object while its containers still run.
func secondsLeft(deadline, now time.Time) int64 {
	return max(1, int64(deadline.Sub(now)/time.Second))
}
