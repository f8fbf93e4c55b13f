package operator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"tenon.sh/tenon/api"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/ingest"
)

func newManager(cluster *rest.Config, process Process, log *slog.Logger) (manager.Manager, error) {
	logger := logr.FromSlogHandler(log.Handler())
	ctrllog.SetLogger(logger)
	klog.SetLogger(logger)
	if err := checkCRDs(cluster); err != nil {
		return nil, err
	}

	mgr, err := manager.New(cluster, manager.Options{
		Scheme: api.NewScheme(),
		Logger: logger,
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.Pod{}:       {Transform: stripPod},
				&corev1.ConfigMap{}: {Namespaces: map[string]cache.Config{sim.Namespace: {}}},
			},
		},
		Metrics:                       metricsserver.Options{BindAddress: process.address(process.MetricsPort), ExtraHandlers: process.profilers()},
		HealthProbeBindAddress:        process.address(process.HealthProbePort),
		LeaderElection:                !process.DisableLeaderElection,
		LeaderElectionID:              process.LeaseName,
		LeaderElectionNamespace:       process.LeaseNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return nil, fmt.Errorf("setting up the controllers: %w", err)
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("caches", cachesFilled(mgr.GetCache())))
}

// checkCRDs turns the two commonest mistakes at a first start into advice.
func checkCRDs(cluster *rest.Config) error {
	httpClient, err := rest.HTTPClientFor(cluster)
	if err != nil {
		return fmt.Errorf("reading the cluster's credentials: %w", err)
	}
	mapper, err := apiutil.NewDynamicRESTMapper(cluster, httpClient)
	if err != nil {
		return err
	}
	for _, kind := range []string{karpv1.KindNodePool, karpv1.KindNodeClaim} {
		_, err := mapper.RESTMapping(schema.GroupKind{Group: karpv1.Group, Kind: kind}, "v1")
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("the cluster at %s has no %s/v1 %s: apply the CRDs in api/crds, or keep Karpenter's", cluster.Host, karpv1.Group, kind)
		}
		if err != nil {
			return fmt.Errorf("cannot reach the cluster at %s; check --kubeconfig and --context: %w", cluster.Host, err)
		}
	}
	return nil
}

func stripPod(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		ingest.StripPod(pod)
	}
	return object, nil
}

func cachesFilled(informers cache.Informers) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), time.Second)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("the caches are still being filled")
		}
		return nil
	}
}

// address is in controller-runtime's form, in which "0" turns a server off.
func (p Process) address(port int) string {
	if port == 0 {
		return "0"
	}
	return net.JoinHostPort(p.BindAddress, strconv.Itoa(port))
}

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
