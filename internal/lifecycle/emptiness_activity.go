package lifecycle

import (
	"hash/fnv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// podEventWritePause spaces out the writes of lastPodEventTime on a busy node.
const podEventWritePause = 10 * time.Second

// PodActivity follows the comings and goings of a node's pods, DaemonSets'
// aside. It compares what is there with what was, so it needs no watch event
// and cannot be behind the pods that it was last shown.
type PodActivity struct {
	// LastEvent is when a pod last bound, began to terminate or finished; zero if none is known to have.
	LastEvent time.Time
	// Occupied is whether the node was not empty.
	Occupied bool

	observed bool
	// live is a digest of the UIDs of the live pods.
	live uint64
}

// Observe returns the activity after a look at the pods on the claim's node.
func (a PodActivity) Observe(claim *karpv1.NodeClaim, pods []corev1.Pod, now time.Time) PodActivity {
	next := PodActivity{LastEvent: a.LastEvent, Occupied: !IsEmpty(pods), observed: true}
	note := func(t time.Time) {
		if t.After(next.LastEvent) {
			next.LastEvent = t
		}
	}
	note(claim.Status.LastPodEventTime.Time)
	for i := range pods {
		pod := &pods[i]
		if podOfDaemonSet(pod) || podStatic(pod) {
			continue
		}
		if podLive(pod) {
			digest := fnv.New64a()
			_, _ = digest.Write([]byte(pod.UID)) // A hash takes any input.
			next.live += digest.Sum64()
		}
		// At first sight only the pods' own timestamps tell what happened.
		if !a.observed {
			note(Earliest(lastChangeOf(pod, claim), now))
		}
	}
	if a.observed && next.live != a.live {
		note(now)
	}
	return next
}

func lastChangeOf(pod *corev1.Pod, claim *karpv1.NodeClaim) time.Time {
	if pod.DeletionTimestamp != nil && pod.DeletionGracePeriodSeconds != nil {
		return pod.DeletionTimestamp.Add(-time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)
	}
	last := claim.CreationTimestamp.Time
	for _, condition := range pod.Status.Conditions {
		// A pod that finishes stops being Ready.
		tells := condition.Type == corev1.PodScheduled || condition.Type == corev1.PodReady && podFinished(pod)
		if tells && condition.LastTransitionTime.After(last) {
			last = condition.LastTransitionTime.Time
		}
	}
	return last
}

// SyncConsolidatable brings a claim's Consolidatable condition and
// lastPodEventTime up to date. pool is nil if the claim has none. wake is when
// to call again, or zero.
func SyncConsolidatable(claim *karpv1.NodeClaim, pool *karpv1.NodePool, lastPodEvent, now time.Time) (changed bool, wake time.Time) {
	conditions := ClaimConditions(claim)
	if at, ok := ConsolidatableAt(pool, claim, lastPodEvent); ok && !now.Before(at) {
		changed = conditions.Set(True(karpv1.ConditionConsolidatable), now)
	} else {
		changed, wake = conditions.Clear(karpv1.ConditionConsolidatable), at
	}

	stored, latest := claim.Status.LastPodEventTime.Time, lastPodEvent.Truncate(time.Second)
	if !latest.After(stored) {
		return changed, wake
	}
	if due := stored.Add(podEventWritePause); !changed && now.Before(due) {
		return false, Earliest(wake, due)
	}
	claim.Status.LastPodEventTime = metav1.NewTime(latest)
	return true, wake
}
