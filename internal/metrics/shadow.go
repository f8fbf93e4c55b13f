package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Forecast is what shadow mode would do.
type Forecast struct {
	At                                      time.Time
	Cost, CostAtRest                        float64
	Launches, Removals, Evictions, Unplaced int
}

// Shadow exports the latest forecast. It has none of Karpenter's series, which would count double beside Karpenter's own.
type Shadow struct{ Latest atomic.Pointer[Forecast] }

// Describe sends nothing, since there are no series before the first forecast.
func (*Shadow) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (shadow *Shadow) Collect(out chan<- prometheus.Metric) {
	f, s := shadow.Latest.Load(), newScrape(out)
	if f == nil {
		return
	}
	s.gauge("tenon_shadow_cost_dollars_per_hour", "What the nodes cost now.")(f.Cost)
	s.gauge("tenon_shadow_cost_at_rest_dollars_per_hour", "What they would cost under Tenon.")(f.CostAtRest)
	s.gauge("tenon_shadow_saving_dollars_per_hour", "The first less the second; negative if pending pods need more.")(f.Cost - f.CostAtRest)
	s.gauge("tenon_shadow_launches", "Nodes that Tenon would launch.")(float64(f.Launches))
	s.gauge("tenon_shadow_removals", "Nodes that it would remove.")(float64(f.Removals))
	s.gauge("tenon_shadow_evictions", "Pods that it would evict.")(float64(f.Evictions))
	s.gauge("tenon_shadow_unschedulable_pods", "Pods that it would find no place for.")(float64(f.Unplaced))
	s.gauge("tenon_shadow_last_plan_timestamp_seconds", "When it last planned.")(float64(f.At.Unix()))
}
