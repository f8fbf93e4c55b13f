package metrics

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/model"
)

const scrapeTimeout = 5 * time.Second

// Source is a cluster as the controllers know it.
type Source struct {
	// Cache answers from the watches.
	Cache    client.Reader
	Snapshot func(context.Context) (*model.Snapshot, error)
	Clock    clock.PassiveClock
	Recorder *event.Recorder

	since time.Time
}

// scrape is one reading of the cluster. Its objects are the cache's own.
type scrape struct {
	out    chan<- prometheus.Metric
	descs  map[string]*prometheus.Desc
	now    time.Time
	nodes  corev1.NodeList
	claims karpv1.NodeClaimList
	pools  karpv1.NodePoolList
	pods   corev1.PodList
}

func newScrape(out chan<- prometheus.Metric) *scrape {
	return &scrape{out: out, descs: map[string]*prometheus.Desc{}}
}

func (source *Source) collect(out chan<- prometheus.Metric, few bool) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	s := newScrape(out)
	s.now = source.Clock.Now()
	snapshot, err := source.Snapshot(ctx)
	if err == nil {
		list := func(into client.ObjectList) error { return source.Cache.List(ctx, into, client.UnsafeDisableDeepCopy) }
		if err = errors.Join(list(&s.nodes), list(&s.claims), list(&s.pools)); err == nil && !few {
			err = list(&s.pods)
		}
	}
	synced := s.gauge("karpenter_cluster_state_synced", "1 once the controller has read the whole cluster.")
	unsynced := s.gauge("karpenter_cluster_state_unsynced_time_seconds", "Time for which it has been trying to.")
	if err != nil {
		synced(0)
		unsynced(s.now.Sub(source.since).Seconds())
		return
	}
	synced(1)
	unsynced(0)
	s.gauge("karpenter_cluster_state_node_count", "Nodes, and claims that have none yet.")(float64(len(snapshot.Nodes)))
	s.exportCost(snapshot)
	s.exportBudgets()
	if !few {
		s.exportPools()
		s.exportNodes()
		s.exportPods()
	}
}

func (source *Source) policyOf(name string) string {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	var pool karpv1.NodePool
	_ = source.Cache.Get(ctx, client.ObjectKey{Name: name}, &pool) // A claim with no pool has no policy.
	return string(pool.Spec.Disruption.ConsolidationPolicy)
}

// gauge returns a function that sends one series.
func (s *scrape) gauge(name, help string, labels ...string) func(value float64, values ...string) {
	desc := s.descs[name]
	if desc == nil {
		desc = prometheus.NewDesc(name, help, labels, nil)
		s.descs[name] = desc
	}
	return func(value float64, values ...string) {
		// It fails only for a value that is not UTF-8, which is no reason to lose the other series.
		if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, values...); err == nil {
			s.out <- metric
		}
	}
}

func snakeCase(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '.' || r == '/' {
			return '_'
		}
		return r
	}, text)
}

func resourceType(name corev1.ResourceName) string {
	return strings.ToLower(strings.ReplaceAll(string(name), "-", "_"))
}
