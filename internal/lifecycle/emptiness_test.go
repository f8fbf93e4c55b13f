package lifecycle

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

func TestIsEmpty(t *testing.T) {
	for want, pods := range map[bool][]corev1.Pod{
		true: {podThat("daemon", isDaemon), podThat("static", isStatic), podThat("finished", hasFinished), podThat("terminating", stopsBy(0, 30)),
			podThat("cheap", hasAnnotation(corev1.PodDeletionCost, "-134217728")), podThat("lowly", hasPriority(-1<<25))},
		false: {podThat("ordinary"), podThat("tolerating", toleratesAll), podThat("stateful", isStateful, stopsBy(0, 30)),
			podThat("low", hasPriority(-1000)), podThat("garbled", hasAnnotation(corev1.PodDeletionCost, "-Inf"))},
	} {
		for _, pod := range pods {
			if got := IsEmpty([]corev1.Pod{pod}); got != want {
				t.Errorf("with only the %s pod, IsEmpty = %t", pod.Name, got)
			}
		}
	}
}

func poolQuietFor(after karpv1.Duration) *karpv1.NodePool {
	return &karpv1.NodePool{Spec: karpv1.NodePoolSpec{Disruption: karpv1.Disruption{ConsolidateAfter: after}}}
}

func TestRemovableAt(t *testing.T) {
	static := poolQuietFor("0s")
	static.Spec.Replicas = new(int64(1))
	initialized, never := noon(-time.Hour), time.Time{}
	for _, tc := range []struct {
		name               string
		pool               *karpv1.NodePool
		lastPodEvent, want time.Time
	}{
		{"from the last pod event", poolQuietFor("5m"), noon(0), noon(5 * time.Minute)},
		{"from initialization if there is none", poolQuietFor("5m"), never, initialized.Add(5 * time.Minute)},
		{"a new node waits for its pods", poolQuietFor("0s"), never, initialized.Add(FreshNodeShield)},
		{"though some came before it was ready", poolQuietFor("0s"), initialized.Add(-time.Second), initialized.Add(FreshNodeShield)},
		{"but not once they have come and gone", poolQuietFor("0s"), initialized.Add(time.Second), initialized.Add(time.Second)},
		{"Never", poolQuietFor(karpv1.Never), noon(0), never},
		{"static pool", static, noon(0), never},
		{"no pool", nil, noon(0), never},
	} {
		claim, _ := settledPair()
		if got, ok := RemovableAt(tc.pool, claim, tc.lastPodEvent); !got.Equal(tc.want) || ok == tc.want.IsZero() {
			t.Errorf("%s: got %v, %t; want %v", tc.name, got, ok, tc.want)
		}
	}
	if _, ok := RemovableAt(poolQuietFor("0s"), &karpv1.NodeClaim{}, noon(0)); ok {
		t.Error("a claim that is not initialized is removable")
	}
}

func TestPodActivity(t *testing.T) {
	claim, _ := settledPair()
	var activity PodActivity
	for minute, look := range []struct {
		name string
		pods []corev1.Pod
		want time.Duration
	}{
		{"first sight reads the pods", []corev1.Pod{podThat("a")}, -time.Hour},
		{"DaemonSet pods do not count", []corev1.Pod{podThat("a"), podThat("d", isDaemon)}, -time.Hour},
		{"a pod binds", []corev1.Pod{podThat("a"), podThat("b")}, 2 * time.Minute},
		{"order is nothing", []corev1.Pod{podThat("b"), podThat("a", isUnready)}, 2 * time.Minute},
		{"one takes another's place", []corev1.Pod{podThat("a"), podThat("c")}, 4 * time.Minute},
		{"a pod begins to terminate", []corev1.Pod{podThat("a"), podThat("c", stopsBy(time.Hour, 30))}, 5 * time.Minute},
		{"its end is no second event", []corev1.Pod{podThat("a")}, 5 * time.Minute},
		{"a pod vanishes", nil, 7 * time.Minute},
	} {
		activity = activity.Observe(claim, look.pods, noon(time.Duration(minute)*time.Minute))
		if !activity.LastEvent.Equal(noon(look.want)) {
			t.Errorf("%s: the last event is at %v, want %v", look.name, activity.LastEvent, noon(look.want))
		}
	}
}

func TestSyncConsolidatable(t *testing.T) {
	const s = time.Second
	claim, _ := settledPair()
	for _, tc := range []struct {
		name                     string
		now, event, stored, wake time.Duration
		changed, consolidatable  bool
	}{
		{name: "an event is stored", now: s, event: s, stored: s, wake: 61 * s, changed: true},
		{name: "the next waits its turn", now: 3 * s, event: 3 * s, stored: s, wake: 11 * s},
		{name: "but is not lost", now: 11 * s, event: 3 * s, stored: 3 * s, wake: 63 * s, changed: true},
		{name: "quiet for long enough", now: 63 * s, event: 3 * s, stored: 3 * s, changed: true, consolidatable: true},
		{name: "at rest", now: 99 * s, event: 3 * s, stored: 3 * s, consolidatable: true},
		{name: "a new event starts over", now: 100 * s, event: 100 * s, stored: 100 * s, wake: 160 * s, changed: true},
	} {
		changed, wake := SyncConsolidatable(claim, poolQuietFor("1m"), noon(tc.event), noon(tc.now))
		consolidatable := ClaimConditions(claim).IsTrue(karpv1.ConditionConsolidatable)
		wokenRight := wake.Equal(noon(tc.wake)) || tc.wake == 0 && wake.IsZero()
		if stored := claim.Status.LastPodEventTime.Time; changed != tc.changed || consolidatable != tc.consolidatable || !wokenRight || !stored.Equal(noon(tc.stored)) {
			t.Errorf("%s: changed %t, consolidatable %t, stored %v, wake %v", tc.name, changed, consolidatable, stored, wake)
		}
	}
}
