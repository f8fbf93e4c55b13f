package main

import (
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// A ledger keeps the account of one run. It is safe for concurrent use.
type ledger struct {
	scenario *scenario
	now      func() time.Time

	mu        sync.Mutex
	start     time.Time
	phase     int
	instances map[types.UID]*instance
	running   sets.Set[types.UID]
	stopped   sets.Set[types.UID]
	// surplus is how many pods the scale-down has yet to stop.
	surplus   int
	evictions [phases]int
	allRan    time.Duration
}

func newLedger(s *scenario, now func() time.Time) *ledger {
	return &ledger{scenario: s, now: now, instances: map[types.UID]*instance{}, running: sets.New[types.UID](), stopped: sets.New[types.UID]()}
}

func (l *ledger) begin(phase int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.phase = phase
	if phase == scaleUp {
		l.start = l.now()
	} else {
		l.surplus += l.scenario.demand[phase-1].pods - l.scenario.demand[phase].pods
	}
}

func (l *ledger) seePod(pod *corev1.Pod, gone bool) {
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "DaemonSet" || pod.Name == pulseName {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.stopped.Has(pod.UID):
	case gone || pod.DeletionTimestamp != nil:
		l.stopped.Insert(pod.UID)
		l.running.Delete(pod.UID)
		// A plain deletion does not say whose it is, so any beyond the scale-down's own count as the autoscaler's.
		if l.surplus > 0 && !disrupted(pod) {
			l.surplus--
		} else if pod.Spec.NodeName != "" {
			l.evictions[l.phase]++
		}
	case pod.Status.Phase == corev1.PodRunning:
		l.running.Insert(pod.UID)
		if l.allRan == 0 && l.phase == scaleUp && l.running.Len() >= l.scenario.demand[scaleUp].pods {
			l.allRan = l.now().Sub(l.start)
		}
	}
}

func disrupted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
}

func (l *ledger) seeClaim(claim *karpv1.NodeClaim, gone bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := l.instances[claim.UID]
	if i == nil {
		if claim.Status.ProviderID == "" {
			return
		}
		i = &instance{claim: claim.Name, phase: l.phase, from: l.now().Sub(l.start), until: forever}
		l.instances[claim.UID] = i
	}
	// The labels need not arrive in the same write as the provider ID.
	i.price, i.priced = l.scenario.market.prices[claim.Labels[corev1.LabelInstanceTypeStable]][claim.Labels[corev1.LabelTopologyZone]]
	i.revised = claim.Annotations[driftAnnotation] != ""
	if gone {
		i.until = l.now().Sub(l.start)
	}
}

// close draws up the outcome, at the end of the last phase.
func (l *ledger) close() (outcome, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	o := outcome{evictions: l.evictions, allRan: l.allRan, notRunning: max(0, l.scenario.demand[drift].pods-l.running.Len())}
	var all fleet
	for _, i := range l.instances {
		if !i.priced {
			return o, fmt.Errorf("the labels of NodeClaim %s name no offering of the catalog", i.claim)
		}
		all = append(all, *i)
	}
	o.addCosts(all, l.scenario.lengths)
	return o, nil
}
