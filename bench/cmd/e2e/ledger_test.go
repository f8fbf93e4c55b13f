package main

import (
	"math"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

func TestLedgerCountsEvictionsAndPaysForOverlap(t *testing.T) {
	var clock time.Time
	book := newLedger(&scenario{
		lengths: [phases]time.Duration{time.Hour, time.Hour, time.Hour},
		demand:  [phases]demand{{pods: 3}, {pods: 2}, {pods: 2}},
		market:  &market{prices: map[string]map[string]model.Price{"large": {"a": model.PriceOf(2)}}},
	}, func() time.Time { return clock })
	pod := func(uid types.UID, conditions ...corev1.PodCondition) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{UID: uid},
			Spec:       corev1.PodSpec{NodeName: "node"},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: conditions},
		}
	}
	claim := func(uid types.UID, revision string) *karpv1.NodeClaim {
		c := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{UID: uid, Annotations: map[string]string{driftAnnotation: revision}}}
		c.Labels = map[string]string{corev1.LabelInstanceTypeStable: "large", corev1.LabelTopologyZone: "a"}
		c.Status.ProviderID = string(uid)
		return c
	}

	book.begin(scaleUp)
	book.seeClaim(claim("stays", ""), false)
	book.seeClaim(claim("leaves", ""), false)
	book.seeClaim(&karpv1.NodeClaim{}, false) // never launched
	clock = clock.Add(time.Hour)
	for _, uid := range []types.UID{"evicted", "surplus", "deleted"} {
		book.seePod(pod(uid), false)
	}

	book.begin(scaleDown)
	evicted := pod("evicted", corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue})
	evicted.DeletionTimestamp = &metav1.Time{}
	book.seePod(evicted, false)
	book.seePod(evicted, true)
	book.seePod(pod("surplus"), true)
	book.seePod(pod("successor"), false)
	clock = clock.Add(75 * time.Minute)

	book.begin(drift)
	book.seeClaim(claim("replacement", "2"), false)
	clock = clock.Add(15 * time.Minute)
	daemon := pod("daemon")
	daemon.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}}
	book.seePod(daemon, true)
	book.seePod(pod("deleted"), true)
	book.seeClaim(claim("leaves", ""), true)

	o, err := book.close()
	if err != nil {
		t.Fatal(err)
	}
	if o.evictions != [phases]int{0, 1, 1} || o.launches != [phases]int{2, 0, 1} || o.nodes != [phases]int{2, 2, 2} ||
		o.allRan != time.Hour || o.notRunning != 1 || o.drifted != 1 || math.Abs(o.dollars-2*(3+2.5+0.75)) > 1e-9 {
		o.series = nil
		t.Errorf("wrong account: %+v", o)
	}
}
