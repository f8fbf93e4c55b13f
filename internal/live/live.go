// Package live reads the objects that planning needs from an API server. It cannot write.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api"
	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/snapshot"
)

const pageSize = 500

type kind struct {
	schema.GroupVersionKind
	// optional kinds only refine an answer, so a user may lack the right to read them.
	optional bool
}

func kinds() []kind {
	core, apps, storage := corev1.SchemeGroupVersion.WithKind, appsv1.SchemeGroupVersion.WithKind, storagev1.SchemeGroupVersion.WithKind
	devices := resourcev1.SchemeGroupVersion.WithKind
	return []kind{
		{karpv1.GroupVersion.WithKind(karpv1.KindNodePool), false},
		{awsv1.GroupVersion.WithKind(awsv1.KindEC2NodeClass), false},
		{kwokv1alpha1.GroupVersion.WithKind(kwokv1alpha1.KindKWOKNodeClass), true},
		{karpv1.GroupVersion.WithKind(karpv1.KindNodeClaim), false},
		{core("Node"), false},
		{core("Pod"), false},
		{apps("DaemonSet"), false},
		{policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"), false},
		{core("Namespace"), true},
		{core("PersistentVolumeClaim"), true},
		{core("PersistentVolume"), true},
		{storage("StorageClass"), true},
		{storage("CSINode"), true},
		{apps("Deployment"), true},
		{apps("ReplicaSet"), true},
		{apps("StatefulSet"), true},
		{batchv1.SchemeGroupVersion.WithKind("Job"), true},
		{schedulingv1.SchemeGroupVersion.WithKind("PriorityClass"), true},
		{karpv1alpha1.GroupVersion.WithKind(karpv1alpha1.KindNodeOverlay), true},
		{autoscalingv1beta1.GroupVersion.WithKind(autoscalingv1beta1.KindCapacityBuffer), true},
		{core("PodTemplate"), true},
		{core("Service"), true},
		{core("ReplicationController"), true},
		{devices("DeviceClass"), true},
		{devices("ResourceSlice"), true},
		{devices("ResourceClaim"), true},
		{devices("ResourceClaimTemplate"), true},
	}
}

// Cluster is a connection to an API server.
type Cluster struct {
	// Notes tell of the kinds that may not be read.
	Notes []string
	// Client cannot write either. It reads from the watches once there are any; Reader never does.
	Client client.Client
	Reader client.Reader

	config  *rest.Config
	kinds   []kind
	watched bool
}

// ReadOnly returns a configuration whose clients fail every request but a GET, before it is sent.
func ReadOnly(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next} })
	return config
}

type readOnly struct{ next http.RoundTripper }

func (r readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, errors.New("this connection only reads")
	}
	return r.next.RoundTrip(request)
}

// Connect finds out which kinds the cluster has and the user may list.
func Connect(ctx context.Context, config *rest.Config) (c *Cluster, err error) {
	c = &Cluster{config: ReadOnly(config)}
	if c.Client, err = client.New(c.config, client.Options{Scheme: api.NewScheme()}); err != nil {
		return nil, fmt.Errorf("reading the cluster's credentials: %w", err)
	}
	c.Reader = c.Client
	for _, k := range kinds() {
		switch err := c.Client.List(ctx, c.newList(k), client.Limit(1)); {
		case err == nil:
			c.kinds = append(c.kinds, k)
		case meta.IsNoMatchError(err):
		case apierrors.IsForbidden(err) && k.optional:
			c.Notes = append(c.Notes, fmt.Sprintf("you may not list the kind %s, so it is left out; the ClusterRole tenon-read has all that is needed", k.Kind))
		case apierrors.IsForbidden(err):
			return nil, fmt.Errorf("%w; ask for the ClusterRole tenon-read, from deploy/rbac-read.yaml", err)
		default:
			return nil, fmt.Errorf("cannot read the cluster at %s; check --kubeconfig and --context: %w", config.Host, err)
		}
	}
	return c, nil
}

// Watch has later calls of Objects answered from watches, which run until ctx ends.
func (c *Cluster) Watch(ctx context.Context) error {
	trim := func(item any) (any, error) {
		if object, ok := item.(client.Object); ok {
			snapshot.Trim(object)
		}
		return item, nil
	}
	watches, err := cache.New(c.config, cache.Options{Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper(), DefaultTransform: trim})
	if err != nil {
		return err
	}
	for _, k := range c.kinds {
		if _, err := watches.GetInformerForKind(ctx, k.GroupVersionKind); err != nil {
			return fmt.Errorf("watching the kind %s: %w", k.Kind, err)
		}
	}
	go func() { _ = watches.Start(ctx) }() // It fails only if it is started twice.
	if !watches.WaitForCacheSync(ctx) {
		return context.Cause(ctx)
	}
	c.watched = true
	c.Client, err = client.New(c.config, client.Options{Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper(), Cache: &client.CacheOptions{Reader: watches}})
	return err
}

// Objects returns trimmed copies, in order of kind, namespace and name.
func (c *Cluster) Objects(ctx context.Context) ([]client.Object, error) {
	var all []client.Object
	for _, k := range c.kinds {
		objects, err := c.list(ctx, k)
		if err != nil {
			return nil, fmt.Errorf("listing the kind %s: %w", k.Kind, err)
		}
		slices.SortFunc(objects, func(a, b client.Object) int {
			return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
		})
		all = append(all, objects...)
	}
	return all, nil
}

func (c *Cluster) list(ctx context.Context, k kind) (objects []client.Object, err error) {
	var page []client.ListOption
	if !c.watched { // The watches cannot be read in pages.
		page = []client.ListOption{client.Limit(pageSize)}
	}
	for {
		list := c.newList(k)
		if err := c.Client.List(ctx, list, page...); err != nil {
			return nil, err
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if object := item.(client.Object); !retired(object) {
				object.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
				snapshot.Trim(object)
				objects = append(objects, object)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if c.watched || list.GetContinue() == "" {
			return objects, nil
		}
		page = []client.ListOption{client.Limit(pageSize), client.Continue(list.GetContinue())}
	}
}

// retired reports whether an object is a Deployment's history.
func retired(object client.Object) bool {
	set, ok := object.(*appsv1.ReplicaSet)
	return ok && ptr.Deref(set.Spec.Replicas, 1) == 0 && set.Status.Replicas == 0
}

func (c *Cluster) newList(k kind) client.ObjectList {
	list, _ := c.Client.Scheme().New(k.GroupVersion().WithKind(k.Kind + "List")) // The scheme has every one of kinds.
	return list.(client.ObjectList)
}
