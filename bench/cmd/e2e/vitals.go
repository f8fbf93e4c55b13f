package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"
)

// vitals are what Tenon's metrics say of its process.
type vitals struct {
	heapBytes, goroutines, series, nodes int
	// writes counts its requests to the API server other than GETs. It holds no lease here.
	writes int
}

// vitals collects garbage first, so that the heap is what lives.
func (c *controller) vitals(ctx context.Context) (v vitals, err error) {
	if _, err := c.get(ctx, "/debug/pprof/heap?gc=1"); err != nil {
		return v, err
	}
	heap, err := c.get(ctx, "/debug/pprof/heap?gc=1&debug=1")
	if err != nil {
		return v, err
	}
	_, heap, _ = strings.Cut(heap, "# HeapAlloc = ")
	if _, err := fmt.Sscan(heap, &v.heapBytes); err != nil {
		return v, fmt.Errorf("reading the heap's size: %w", err)
	}
	text, err := c.get(ctx, "/metrics")
	if err != nil {
		return v, err
	}
	parser := expfmt.NewTextParser(prommodel.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	for name, family := range families {
		for _, series := range family.Metric {
			switch v.series++; name {
			case "go_goroutines":
				v.goroutines = int(series.GetGauge().GetValue())
			case "karpenter_cluster_state_node_count":
				v.nodes = int(series.GetGauge().GetValue())
			case "client_go_request_total":
				if !strings.Contains(series.String(), `"GET"`) {
					v.writes += int(series.GetCounter().GetValue())
				}
			}
		}
	}
	return v, err
}

func (c *controller) get(ctx context.Context, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1:"+c.metricsPort+path, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
