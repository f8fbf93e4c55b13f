// Package metrics exports Karpenter's stable and beta metrics under their own names, and Tenon's on cost.
// What can be read from the cluster is read at each scrape, so no series outlives its object.
package metrics

import (
	"runtime"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

// Metrics is all that one process exports. A nil Metrics records nothing.
type Metrics struct {
	collectors []prometheus.Collector
	// few drops the series of each node, pod and pool, and those of conditions.
	few bool
	// source is set while the process leads.
	source atomic.Pointer[Source]

	decisions
	lives
	conditions map[string]conditionMetrics
	calls
}

// New returns metrics that are a prometheus.Collector.
func New(version, commit string, few bool) *Metrics {
	m := &Metrics{few: few}
	m.gauge("karpenter_build_info", "The running build.", "version", "goversion", "goarch", "commit").WithLabelValues(version, runtime.Version(), runtime.GOARCH, commit).Set(1)
	m.declareDecisions()
	m.declareLives()
	m.declareConditions()
	m.declareCalls()
	return m
}

// Describe sends nothing, since the series depend on the cluster.
func (*Metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	for _, collector := range m.collectors {
		collector.Collect(out)
	}
	if source := m.source.Load(); source != nil {
		source.collect(out, m.few)
	}
}

func keep[C prometheus.Collector](m *Metrics, collector C) C {
	m.collectors = append(m.collectors, collector)
	return collector
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	return keep(m, prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels))
}

func (m *Metrics) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return keep(m, prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels))
}

// histogram is of seconds, from a planning pass to a long drain.
func (m *Metrics) histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	buckets := []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600}
	return keep(m, prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels))
}

func (m *Metrics) summary(name, help string, labels ...string) *prometheus.SummaryVec {
	objectives := map[float64]float64{0: 0, .5: .05, .9: .01, .99: .001, 1: 0}
	return keep(m, prometheus.NewSummaryVec(prometheus.SummaryOpts{Name: name, Help: help, Objectives: objectives}, labels))
}
