// Package kubelet plays the kubelet's part for simulated Nodes: it reports them Ready, renews their leases, and
// starts and stops their pods. No container runs. Every write but a lease's is conflict-checked, so it never undoes
// another writer's, and leases are all that it writes at rest.
package kubelet

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	workersPerQueue = 4
	podsByNode      = "node"
)

type queue = workqueue.TypedRateLimitingInterface[cache.ObjectName]

// A syncFunc brings one object up to date, and says when to look at it again; zero means on its next change.
type syncFunc func(context.Context, cache.ObjectName) (time.Duration, error)

type kubelet struct {
	client kubernetes.Interface
	log    *slog.Logger
	nodes  corelisters.NodeLister
	pods   corelisters.PodLister
	// podIndex finds the pods of a node.
	podIndex cache.Indexer

	nodeQueue, leaseQueue, podQueue queue

	addresses atomic.Uint32
	// agentsDone holds the UIDs of the agent pods that have removed their taints.
	agentsDone sync.Map
}

// Run serves every simulated Node until ctx ends.
func Run(ctx context.Context, config *rest.Config, log *slog.Logger) error {
	config = rest.CopyConfig(config)
	config.ContentType, config.UserAgent = runtime.ContentTypeProtobuf, "simulated-kubelet"
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	nodes := coreinformers.NewNodeInformer(client, 0, nil)
	pods := coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0,
		cache.Indexers{podsByNode: func(pod any) ([]string, error) { return []string{pod.(*corev1.Pod).Spec.NodeName}, nil }},
		func(options *metav1.ListOptions) { options.FieldSelector = "spec.nodeName!=" })
	k := &kubelet{
		client: client, log: log,
		nodes: corelisters.NewNodeLister(nodes.GetIndexer()), pods: corelisters.NewPodLister(pods.GetIndexer()), podIndex: pods.GetIndexer(),
	}
	if err := k.watch(nodes, pods); err != nil {
		return err
	}
	k.nodeQueue, k.leaseQueue, k.podQueue = newQueue(), newQueue(), newQueue()

	ctx = logr.NewContext(ctx, logr.FromSlogHandler(log.Handler()))
	// Informers are not waited for: one that is backing off can take many seconds to notice that ctx has ended.
	go nodes.RunWithContext(ctx)
	go pods.RunWithContext(ctx)
	var workers sync.WaitGroup
	for q, syncOne := range map[queue]syncFunc{k.nodeQueue: k.syncNode, k.leaseQueue: k.renewLease, k.podQueue: k.syncPod} {
		context.AfterFunc(ctx, q.ShutDown)
		for range workersPerQueue {
			workers.Go(func() { k.work(ctx, q, syncOne) })
		}
	}
	workers.Wait()
	return nil
}

func newQueue() queue {
	return workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, 2*time.Second))
}

func (k *kubelet) watch(nodes, pods cache.SharedIndexInformer) error {
	onNode := func(before, after any) {
		old, _ := before.(*corev1.Node)
		node := after.(*corev1.Node)
		if !simulated(node) {
			return
		}
		k.nodeQueue.Add(cache.MetaObjectToName(node))
		isNew := old == nil || old.UID != node.UID || !simulated(old)
		if isNew {
			k.leaseQueue.Add(cache.MetaObjectToName(node))
		}
		if isNew || nodeReady(old) != nodeReady(node) {
			bound, _ := k.podIndex.ByIndex(podsByNode, node.Name) // fails only for an unknown index
			for _, pod := range bound {
				k.podQueue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)))
			}
		}
	}
	onPod := func(object any) {
		pod := object.(*corev1.Pod)
		k.podQueue.Add(cache.MetaObjectToName(pod))
		k.noticeDevicePlugin(pod)
	}

	_, nodesErr := nodes.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(node any) { onNode(nil, node) },
		UpdateFunc: onNode,
	})
	_, podsErr := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    onPod,
		UpdateFunc: func(_, pod any) { onPod(pod) },
		DeleteFunc: func(object any) {
			if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			if pod, ok := object.(*corev1.Pod); ok {
				k.agentsDone.Delete(pod.UID)
				k.noticeDevicePlugin(pod)
			}
		},
	})
	return errors.Join(nodesErr, podsErr, nodes.SetTransform(dropManagedFields), pods.SetTransform(dropManagedFields))
}

// dropManagedFields halves what is cached and sent back. An update without them leaves the server's as they are.
func dropManagedFields(object any) (any, error) {
	if o, ok := object.(metav1.Object); ok {
		o.SetManagedFields(nil)
	}
	return object, nil
}

func (k *kubelet) work(ctx context.Context, q queue, syncOne syncFunc) {
	for {
		name, shutDown := q.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		again, err := syncOne(ctx, name)
		switch {
		case err == nil, apierrors.IsNotFound(err):
			q.Forget(name)
			if again > 0 {
				q.AddAfter(name, again)
			}
		case apierrors.IsConflict(err):
			q.AddRateLimited(name)
		default:
			k.log.Warn("will retry", "object", name.String(), "error", err)
			q.AddRateLimited(name)
		}
		q.Done(name)
	}
}

// nextAddress returns an IP address from 198.18.0.0/15, which is set aside for tests and is not routed.
func (k *kubelet) nextAddress() string {
	n := k.addresses.Add(1)
	return netip.AddrFrom4([4]byte{198, 18 + byte(n>>16&1), byte(n >> 8), byte(n)}).String()
}
