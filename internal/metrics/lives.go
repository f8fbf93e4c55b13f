package metrics

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

// lives are what the watches show of objects that come and go.
type lives struct {
	claimsCreated, claimsTerminated, nodesCreated, nodesTerminated *prometheus.CounterVec
	claimTermination, instanceTermination                          *prometheus.HistogramVec
	nodeTermination, podStartup                                    *prometheus.SummaryVec
}

func (m *Metrics) declareLives() {
	m.lives = lives{
		claimsCreated:       m.counter("karpenter_nodeclaims_created_total", "NodeClaims created.", "reason", "nodepool", "min_values_relaxed"),
		claimsTerminated:    m.counter("karpenter_nodeclaims_terminated_total", "NodeClaims that are gone.", "nodepool", "capacity_type", "zone"),
		nodesCreated:        m.counter("karpenter_nodes_created_total", "Nodes registered.", "nodepool", "zone"),
		nodesTerminated:     m.counter("karpenter_nodes_terminated_total", "Nodes of pools that are gone.", "nodepool", "zone"),
		claimTermination:    m.histogram("karpenter_nodeclaims_termination_duration_seconds", "Time from a NodeClaim's deletion until it is gone.", "nodepool"),
		instanceTermination: m.histogram("karpenter_nodeclaims_instance_termination_duration_seconds", "Time that the cloud took to end an instance.", "nodepool"),
		nodeTermination:     m.summary("karpenter_nodes_termination_duration_seconds", "Time from a Node's deletion until it is gone.", "nodepool"),
		podStartup:          m.summary("karpenter_pods_startup_duration_seconds", "Time from a pod's creation until it first is Ready."),
	}
	m.podStartup.WithLabelValues()
}

// Follow exports a cluster until ctx ends.
func (m *Metrics) Follow(ctx context.Context, informers cache.Informers, source *Source) error {
	for _, kind := range []client.Object{&karpv1.NodeClaim{}, &karpv1.NodePool{}, &corev1.Node{}, &corev1.Pod{}} {
		informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
		if err == nil {
			_, err = informer.AddEventHandler(m.handler(source))
		}
		if err != nil {
			return fmt.Errorf("watching %T for metrics: %w", kind, err)
		}
	}
	source.since = source.Clock.Now()
	m.source.Store(source)
	context.AfterFunc(ctx, func() { m.source.CompareAndSwap(source, nil) })
	return nil
}

func (m *Metrics) handler(source *Source) toolscache.ResourceEventHandler {
	return toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, existed bool) {
			if claim, ok := object.(*karpv1.NodeClaim); ok && !existed {
				m.claimsCreated.WithLabelValues(launchReason(claim), claim.Labels[karpv1.LabelNodePool], cmp.Or(claim.Annotations[karpv1.AnnotationMinValuesRelaxed], "false")).Inc()
			}
		},
		UpdateFunc: func(before, after any) { m.changed(before.(client.Object), after.(client.Object), source) },
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			if typed, ok := object.(client.Object); ok {
				m.gone(typed, source.Clock.Now())
			}
		},
	}
}

func launchReason(claim *karpv1.NodeClaim) string {
	switch claim.Annotations[lifecycle.AnnotationReplaces] {
	case "":
		return "provisioned"
	case string(karpv1.DisruptionReasonUnderutilized):
		return "underutilized"
	default:
		return "drifted"
	}
}

func (m *Metrics) changed(before, after client.Object, source *Source) {
	labels := after.GetLabels()
	switch after := after.(type) {
	case *corev1.Pod:
		if readyAt := firstReady(after); !readyAt.IsZero() && firstReady(before.(*corev1.Pod)).IsZero() {
			m.podStartup.WithLabelValues().Observe(readyAt.Sub(after.CreationTimestamp.Time).Seconds())
		}
		return
	case *corev1.Node:
		if labels[karpv1.LabelRegistered] == "true" && before.GetLabels()[karpv1.LabelRegistered] != "true" {
			m.nodesCreated.WithLabelValues(labels[karpv1.LabelNodePool], labels[corev1.LabelTopologyZone]).Inc()
		}
	}
	if !m.few {
		m.transitions(before, after, source)
	}
}

// firstReady is zero for a pod that is not Ready, or that turned so long after its containers started that it must have been Ready before.
func firstReady(pod *corev1.Pod) time.Time {
	const longestStart = time.Hour
	for _, c := range pod.Status.Conditions {
		if start := pod.Status.StartTime; c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue && (start == nil || c.LastTransitionTime.Sub(start.Time) < longestStart) {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

func (m *Metrics) gone(object client.Object, now time.Time) {
	labels := object.GetLabels()
	pool, took := labels[karpv1.LabelNodePool], now.Sub(cmp.Or(object.GetDeletionTimestamp(), &metav1.Time{Time: now}).Time).Seconds()
	switch object := object.(type) {
	case *corev1.Pod:
		return
	case *corev1.Node:
		if pool != "" {
			m.nodesTerminated.WithLabelValues(pool, labels[corev1.LabelTopologyZone]).Inc()
			m.nodeTermination.WithLabelValues(pool).Observe(took)
		}
	case *karpv1.NodeClaim:
		m.claimsTerminated.WithLabelValues(pool, labels[karpv1.LabelCapacityType], labels[corev1.LabelTopologyZone]).Inc()
		m.claimTermination.WithLabelValues(pool).Observe(took)
		if ending := lifecycle.ClaimConditions(object).Get(karpv1.ConditionInstanceTerminating); ending != nil {
			m.instanceTermination.WithLabelValues(pool).Observe(now.Sub(ending.LastTransitionTime.Time).Seconds())
		}
	}
	if subject := subjectOf(object); !m.few {
		m.conditions[subject.kind].termination.WithLabelValues(subject.values...).Observe(took)
	}
}
