package operator

import (
	"fmt"
	"log/slog"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"tenon.sh/tenon/api"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/event"
)

// newManager returns a manager for one term as leader. The servers and the lease outlive it.
func newManager(cluster *rest.Config, log *slog.Logger) (manager.Manager, error) {
	mgr, err := manager.New(cluster, manager.Options{
		Scheme: api.NewScheme(),
		Logger: logr.FromSlogHandler(log.Handler()),
		Cache: cache.Options{
			DefaultTransform: newTransform(),
			ByObject:         map[client.Object]cache.ByObject{&corev1.ConfigMap{}: {Namespaces: map[string]cache.Config{sim.Namespace: {}}}},
		},
		Metrics: metricsserver.Options{BindAddress: "0"},
		// Each term makes controllers of the same names.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return nil, fmt.Errorf("setting up the controllers: %w", err)
	}
	return mgr, nil
}

// startEvents sends events through the core API. Only that has the source component that Karpenter's users filter on.
func startEvents(mgr manager.Manager) (sink record.EventRecorder, stop func(), err error) {
	core, err := typedcorev1.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, nil, fmt.Errorf("setting up events: %w", err)
	}
	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events(metav1.NamespaceAll)})
	return broadcaster.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: event.Component}), broadcaster.Shutdown, nil
}
