package operator

import (
	"fmt"
	"log/slog"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	"tenon.sh/tenon/internal/ingest"
)

// newManager returns a manager for one term as leader. The servers and the lease outlive it.
func newManager(cluster *rest.Config, log *slog.Logger) (manager.Manager, error) {
	mgr, err := manager.New(cluster, manager.Options{
		Scheme: api.NewScheme(),
		Logger: logr.FromSlogHandler(log.Handler()),
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.Pod{}:         {Transform: stripPod},
				&appsv1.Deployment{}:  {Transform: stripWorkload},
				&appsv1.StatefulSet{}: {Transform: stripWorkload},
				&corev1.ConfigMap{}:   {Namespaces: map[string]cache.Config{sim.Namespace: {}}},
			},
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
	kinds := []schema.GroupKind{{Group: karpv1.Group, Kind: karpv1.KindNodePool}, {Group: karpv1.Group, Kind: karpv1.KindNodeClaim}}
	if settings.AWS != nil {
		kinds = append(kinds, schema.GroupKind{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass})
	}
	for _, kind := range kinds {
		_, err := mapper.RESTMapping(kind, "v1")
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("the cluster at %s has no %s/v1 %s: apply the CRDs in api/crds, or keep Karpenter's", cluster.Host, kind.Group, kind.Kind)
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

// stripWorkload keeps only what says whether a workload surges or rolls out.
func stripWorkload(object any) (any, error) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		o.ManagedFields, o.Spec.Template = nil, corev1.PodTemplateSpec{}
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	case *appsv1.StatefulSet:
		o.ManagedFields, o.Annotations, o.Spec.Template = nil, nil, corev1.PodTemplateSpec{}
	}
	return object, nil
}
