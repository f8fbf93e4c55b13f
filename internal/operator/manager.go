package operator

import (
	"fmt"
	"log/slog"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"tenon.sh/tenon/api"
	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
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

// checkCRDs turns the two commonest mistakes at a first start into advice.
func checkCRDs(cluster *rest.Config, settings Config) error {
	httpClient, err := rest.HTTPClientFor(cluster)
	if err != nil {
		return fmt.Errorf("reading the cluster's credentials: %w", err)
	}
	mapper, err := apiutil.NewDynamicRESTMapper(cluster, httpClient)
	if err != nil {
		return err
	}
	needed, scheme := []client.Object{&karpv1.NodePool{}, &karpv1.NodeClaim{}}, api.NewScheme()
	if settings.AWS != nil {
		needed = append(needed, &awsv1.EC2NodeClass{})
	}
	for _, object := range append(needed, settings.Policy.Features.Kinds()...) {
		kind, err := apiutil.GVKForObject(object, scheme)
		if err == nil {
			_, err = mapper.RESTMapping(kind.GroupKind(), kind.Version)
		}
		advice := "apply the CRDs in api/crds, or keep Karpenter's"
		if kind.Group == resourcev1.GroupName {
			advice = "--ignore-dra-requests=false needs Kubernetes 1.34 or later"
		}
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("the cluster at %s has no %s %s: %s", cluster.Host, kind.GroupVersion(), kind.Kind, advice)
		}
		if err != nil {
			return fmt.Errorf("cannot reach the cluster at %s; check --kubeconfig and --context: %w", cluster.Host, err)
		}
	}
	return nil
}
