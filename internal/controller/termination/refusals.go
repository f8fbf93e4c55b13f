package termination

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tenon.sh/tenon/internal/lifecycle"
)

// refusals holds the back-off of each pod whose eviction failed. A restart
// forgets it, which costs one early attempt a pod.
type refusals struct {
	mu    sync.Mutex
	byPod map[types.UID]refusal
	swept time.Time
}

type refusal struct {
	pause time.Duration
	retry time.Time
}

// due returns the pods that may be tried now, and when the first of the others may be.
func (f *refusals) due(pods []*corev1.Pod, now time.Time) (due []*corev1.Pod, next time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, pod := range pods {
		if retry := f.byPod[pod.UID].retry; now.Before(retry) {
			next = lifecycle.Earliest(next, retry)
		} else {
			due = append(due, pod)
		}
	}
	return due, next
}

func (f *refusals) note(pod types.UID, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byPod == nil {
		f.byPod = map[types.UID]refusal{}
	}
	// A pod that has not been tried again for this long is gone.
	const forgetAfter = time.Minute
	if now.Sub(f.swept) > forgetAfter {
		f.swept = now
		for uid, old := range f.byPod {
			if now.Sub(old.retry) > forgetAfter {
				delete(f.byPod, uid)
			}
		}
	}
	pause := min(max(2*f.byPod[pod].pause, firstRetry), lastRetry)
	f.byPod[pod] = refusal{pause: pause, retry: now.Add(pause)}
}
