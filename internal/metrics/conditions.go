package metrics

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/event"
)

// subject is a claim, pool or Node as the metrics operator_<kind>_... see it.
type subject struct {
	kind       string
	conditions []metav1.Condition
	// labels are those that the kind adds to each of its metrics, and values the object's.
	labels, values []string
}

func subjectOf(object client.Object) (s subject) {
	keys := []string{karpv1.LabelNodePool, awsv1.LabelNodeClass, kwokv1alpha1.LabelNodeClass}
	switch o := object.(type) {
	case *karpv1.NodePool:
		s.kind, s.conditions, keys = "nodepool", o.Status.Conditions, nil
	case *karpv1.NodeClaim:
		s.kind, s.conditions = "nodeclaim", o.Status.Conditions
	case *corev1.Node:
		s.kind, keys = "node", append(keys, karpv1.LabelInitialized)
		for _, c := range o.Status.Conditions {
			s.conditions = append(s.conditions, metav1.Condition{Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, LastTransitionTime: c.LastTransitionTime})
		}
	}
	for _, key := range keys {
		s.labels, s.values = append(s.labels, snakeCase(key)), append(s.values, object.GetLabels()[key])
	}
	return s
}

type conditionMetrics struct {
	transitions       *prometheus.CounterVec
	held, termination *prometheus.HistogramVec
}

func (m *Metrics) declareConditions() {
	m.conditions = map[string]conditionMetrics{}
	for _, kind := range []client.Object{&karpv1.NodeClaim{}, &karpv1.NodePool{}, &corev1.Node{}} {
		s := subjectOf(kind)
		prefix := "operator_" + s.kind
		m.conditions[s.kind] = conditionMetrics{
			transitions: m.counter(prefix+"_status_condition_transitions_total", "Changes of a condition's status.", append([]string{"type", "status", "reason"}, s.labels...)...),
			held:        m.histogram(prefix+"_status_condition_transition_seconds", "Time for which a condition had a status.", append([]string{"type", "status"}, s.labels...)...),
			termination: m.histogram(prefix+"_termination_duration_seconds", "Time from an object's deletion until it is gone.", s.labels...),
		}
	}
}

// transitions counts, and tells of, each condition whose status has changed.
func (m *Metrics) transitions(before, after client.Object, source *Source) {
	was, is := subjectOf(before), subjectOf(after)
	// The controllers that set these have more to say of them.
	toldElsewhere := []string{
		karpv1.ConditionLaunched, karpv1.ConditionRegistered, karpv1.ConditionInitialized,
		karpv1.ConditionDrained, karpv1.ConditionVolumesDetached, karpv1.ConditionInstanceTerminating,
	}
	for _, c := range is.conditions {
		old := meta.FindStatusCondition(was.conditions, c.Type)
		if old != nil && old.Status == c.Status {
			continue
		}
		m.conditions[is.kind].transitions.WithLabelValues(append([]string{c.Type, string(c.Status), c.Reason}, is.values...)...).Inc()
		if old != nil {
			m.conditions[is.kind].held.WithLabelValues(append([]string{old.Type, string(old.Status)}, is.values...)...).Observe(c.LastTransitionTime.Sub(old.LastTransitionTime.Time).Seconds())
		}
		if (old != nil || c.Type == karpv1.ConditionDrifted) && !slices.Contains(toldElsewhere, c.Type) {
			source.Recorder.Publish(after, event.Event{Reason: c.Type, Message: fmt.Sprintf("The condition %s is now %s: %s", c.Type, c.Status, cmp.Or(c.Message, c.Reason))})
		}
	}
}

// exportConditions gives an object's conditions as they stand.
func (s *scrape) exportConditions(object client.Object) {
	subject := subjectOf(object)
	prefix, names, values := "operator_"+subject.kind, append([]string{"namespace", "name"}, subject.labels...), append([]string{"", object.GetName()}, subject.values...)
	count := s.gauge(prefix+"_status_condition_count", "1 for each condition.", slices.Concat(names, []string{"type", "status", "reason"})...)
	age := s.gauge(prefix+"_status_condition_current_status_seconds", "Time since a condition's status changed.", slices.Concat(names, []string{"type", "status", "reason"})...)
	for _, c := range subject.conditions {
		own := slices.Concat(values, []string{c.Type, string(c.Status), c.Reason})
		count(1, own...)
		age(s.now.Sub(c.LastTransitionTime.Time).Seconds(), own...)
	}
	if deleted := object.GetDeletionTimestamp(); deleted != nil {
		s.gauge(prefix+"_termination_current_time_seconds", "Time since an object's deletion.", names...)(s.now.Sub(deleted.Time).Seconds(), values...)
	}
}
