package operator

import (
	"context"
	"fmt"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"tenon.sh/tenon/api"
	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/sim"
)

// checkCluster refuses a cluster that Tenon cannot or must not work on, before the lease is touched.
func checkCluster(ctx context.Context, cluster *rest.Config, config Config) error {
	if err := checkCRDs(cluster, config); err != nil || config.AWS != nil {
		return err
	}
	reader, err := client.New(cluster, client.Options{Scheme: api.NewScheme()})
	if err != nil {
		return err
	}
	return sim.CheckCluster(ctx, reader)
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
