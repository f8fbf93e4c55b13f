package metrics

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// decisions are what only the controllers know.
type decisions struct {
	scheduling, evaluation                         *prometheus.HistogramVec
	queueDepth, unschedulable, eligible            *prometheus.GaugeVec
	decided, failed, disrupted, saved, liftedEarly *prometheus.CounterVec
	evicted                                        *prometheus.CounterVec
}

func (m *Metrics) declareDecisions() {
	const voluntary = "karpenter_voluntary_disruption_"
	m.decisions = decisions{
		scheduling:    m.histogram("karpenter_scheduler_scheduling_duration_seconds", "Time of a planning pass.", "controller"),
		queueDepth:    m.gauge("karpenter_scheduler_queue_depth", "Pods that the last pass planned for.", "controller", "scheduling_id"),
		unschedulable: m.gauge("karpenter_scheduler_unschedulable_pods_count", "Pods that the last pass found no place for.", "controller"),
		evaluation:    m.histogram(voluntary+"decision_evaluation_duration_seconds", "Time of a search for moves.", "reason", "consolidation_type"),
		eligible:      m.gauge(voluntary+"eligible_nodes", "Nodes that could go, budgets aside.", "reason"),
		decided:       m.counter(voluntary+"decisions_total", "Removals and moves that were committed.", "decision", "reason", "consolidation_type"),
		failed:        m.counter(voluntary+"queue_failures_total", "Moves that were rolled back.", "decision", "reason", "consolidation_type"),
		disrupted: m.counter("karpenter_nodeclaims_disrupted_total", "NodeClaims that Tenon deleted.",
			"reason", "nodepool", "capacity_type", "consolidation_policy", "termination_mode"),
		saved:       m.counter("tenon_consolidation_saved_dollars_per_hour_total", "Sum of the hourly savings that committed consolidations were planned with."),
		liftedEarly: m.counter("tenon_reservations_lifted_early_total", "Reservations that ended before their pods had landed."),
		evicted:     m.counter("tenon_pods_evicted_total", "Pods that drains evicted."),
	}
	// A search is bounded by its steps, and never by time.
	timeouts := m.counter(voluntary+"consolidation_timeouts_total", "Always 0.", "consolidation_type")
	timeouts.WithLabelValues("single")
	timeouts.WithLabelValues("multi")
	for _, counter := range []*prometheus.CounterVec{m.saved, m.liftedEarly, m.evicted} {
		counter.WithLabelValues()
	}
}

// Planned records a provisioning pass.
func (m *Metrics) Planned(took time.Duration, pending, unschedulable int) {
	if m != nil {
		m.scheduling.WithLabelValues("provisioner").Observe(took.Seconds())
		m.queueDepth.WithLabelValues("provisioner", "").Set(float64(pending))
		m.unschedulable.WithLabelValues("provisioner").Set(float64(unschedulable))
	}
}

// Searched records a search for moves, which is one for drift and consolidation together.
func (m *Metrics) Searched(took time.Duration, due, optional int) {
	if m == nil {
		return
	}
	m.scheduling.WithLabelValues("disruption").Observe(took.Seconds())
	if due > 0 {
		m.evaluation.WithLabelValues("drifted", "").Observe(took.Seconds())
	}
	if optional > 0 {
		m.evaluation.WithLabelValues("underutilized", "multi").Observe(took.Seconds())
	}
}

// Eligible records how many nodes could go for a reason.
func (m *Metrics) Eligible(reason karpv1.DisruptionReason, nodes int) {
	if m != nil {
		m.eligible.WithLabelValues(strings.ToLower(string(reason))).Set(float64(nodes))
	}
}

// RolledBack records a move that failed or was called off.
func (m *Metrics) RolledBack(record lifecycle.DisruptionRecord) {
	if m != nil && record.Move != nil {
		m.failed.WithLabelValues(decisionLabels(record)...).Inc()
	}
}

func decisionLabels(record lifecycle.DisruptionRecord) []string {
	decision, kind := "delete", ""
	switch {
	case record.Reason == karpv1.DisruptionReasonEmpty:
		kind = "empty"
	case record.Reason == karpv1.DisruptionReasonUnderutilized && len(record.Move.Members) > 1:
		kind = "multi"
	case record.Reason == karpv1.DisruptionReasonUnderutilized:
		kind = "single"
	}
	if record.Move != nil && len(record.Move.Replacements) > 0 {
		decision = "replace"
	}
	return []string{decision, strings.ToLower(string(record.Reason)), kind}
}

// Told counts what an event reports. That spares each controller that deletes claims a counter of its own.
func (m *Metrics) Told(object client.Object, e event.Event) {
	if m == nil {
		return
	}
	switch claim, isClaim := object.(*karpv1.NodeClaim); {
	case e.Reason == "Evicted":
		m.evicted.WithLabelValues().Inc()
	case !isClaim:
	case e.Reason == "ReservationLifted":
		m.liftedEarly.WithLabelValues().Inc()
	case e.Reason == "DisruptionTerminating":
		record, _ := lifecycle.DisruptionRecordOf(claim)
		m.countDisrupted(claim, strings.ToLower(string(record.Reason)))
		if record.Move != nil && record.Move.Lead != claim.Name {
			return
		}
		m.decided.WithLabelValues(decisionLabels(record)...).Inc()
		if record.Reason == karpv1.DisruptionReasonUnderutilized {
			m.saved.WithLabelValues().Add(max(record.Move.HourlySaving, 0))
		}
	default:
		if reason := disruptedReason(claim, e.Reason); reason != "" {
			m.countDisrupted(claim, reason)
		}
	}
}

func disruptedReason(claim *karpv1.NodeClaim, eventReason string) string {
	if kind := claim.Annotations[model.AnnotationInterrupted]; eventReason == "TerminatingOnInterruption" && kind != "" {
		return kind
	}
	return map[string]string{
		lifecycle.ReasonExpired: "expired", lifecycle.ReasonLaunchTimeout: "launch_timeout", lifecycle.ReasonRegistrationTimeout: "registration_timeout",
		lifecycle.ReasonRegistrationRefused: "registration_refused", "GarbageCollected": "garbage_collected", "InsufficientCapacityError": "insufficient_capacity",
		model.ReasonScaledDown: "scaled_down",
		"NodeClassNotReady":    "nodeclass_not_ready", "NodeRepairing": "unhealthy", "TerminatingOnInterruption": "scheduled_change", "CapacityBlockExpiring": "capacity_block_expiring",
	}[eventReason]
}

func (m *Metrics) countDisrupted(claim *karpv1.NodeClaim, reason string) {
	mode, policy := "graceful", ""
	if grace, bounded := claim.Spec.TerminationGracePeriod.Value(); bounded && grace == 0 {
		mode = "forceful"
	} else if bounded {
		mode = "eventual"
	}
	if source := m.source.Load(); source != nil {
		policy = source.policyOf(claim.Labels[karpv1.LabelNodePool])
	}
	m.disrupted.WithLabelValues(reason, claim.Labels[karpv1.LabelNodePool], claim.Labels[karpv1.LabelCapacityType], policy, mode).Inc()
}
