package operator

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const probeTimeout = 5 * time.Second

func (p Process) serveMetrics(ctx context.Context, own prometheus.Collector) error {
	if p.MetricsPort == 0 {
		return nil
	}
	// This registry has the metrics of controller-runtime, the work queues and the election.
	if err := ctrlmetrics.Registry.Register(own); err != nil {
		return err
	}
	server, err := metricsserver.NewServer(metricsserver.Options{BindAddress: p.address(p.MetricsPort), ExtraHandlers: p.profilers()}, nil, nil)
	if err == nil {
		err = server.Start(ctx)
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("serving metrics; check --metrics-port: %w", err)
	}
	return nil
}

// serveProbes gives the reason for not being ready in the answer, for whoever asks by hand.
func (p Process) serveProbes(ctx context.Context, ready func() error) error {
	if p.HealthProbePort == 0 {
		return nil
	}
	mux := http.NewServeMux()
	for path, check := range map[string]func() error{"/healthz": func() error { return nil }, "/readyz": ready} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			if err := check(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
			_, _ = w.Write([]byte("ok"))
		})
	}
	server := manager.Server{
		Name: "health probe", ShutdownTimeout: new(probeTimeout),
		Server: &http.Server{Addr: p.address(p.HealthProbePort), Handler: mux, ReadHeaderTimeout: probeTimeout},
	}
	if err := server.Start(ctx); err != nil {
		return fmt.Errorf("serving health probes; check --health-probe-port: %w", err)
	}
	return nil
}

func (p Process) address(port int) string { return net.JoinHostPort(p.BindAddress, strconv.Itoa(port)) }

func (p Process) profilers() map[string]http.Handler {
	if !p.Profiling {
		return nil
	}
	return map[string]http.Handler{
		"/debug/pprof/":        http.HandlerFunc(pprof.Index),
		"/debug/pprof/profile": http.HandlerFunc(pprof.Profile),
		"/debug/pprof/trace":   http.HandlerFunc(pprof.Trace),
	}
}
