// Package state keeps the planner's view of a live cluster up to date from
// watch events, and hands out snapshots of it.
//
// Pods are converted once, as they arrive, and share their shapes. A node's
// record is immutable and is rebuilt only when the node, its claim or its pods
// have changed.
package state

import (
	"errors"
	"maps"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// ErrNotSynced means that the watches have yet to deliver their first lists.
var ErrNotSynced = errors.New("the cluster's state is still being read")

// Kinds returns one empty object of each kind that the Cluster must be told about.
func (c *Cluster) Kinds() []client.Object {
	return append([]client.Object{
		&corev1.Pod{}, &corev1.Node{}, &corev1.Namespace{}, &appsv1.DaemonSet{},
		&policyv1.PodDisruptionBudget{}, &karpv1.NodePool{}, &karpv1.NodeClaim{},
		&corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}, &storagev1.StorageClass{}, &storagev1.CSINode{},
	}, c.extras.Kinds()...)
}

// Change is what an event means for provisioning.
type Change int

// The changes, least urgent first.
const (
	// Nothing that would alter a plan soon.
	Unchanged Change = iota
	// SupplyChanged means that pools or capacity changed, so that an earlier plan may no longer hold.
	SupplyChanged
	// DemandChanged means that a pod began or ceased to wait, and more may follow.
	DemandChanged
)

// Cluster is the live state. It is safe for concurrent use, and never changes
// the objects that it is given.
type Cluster struct {
	taints  taint.Policy
	clock   clock.PassiveClock
	devices deviceTable

	mu         sync.Mutex
	pods       podTable
	nodes      objects[*corev1.Node]
	claims     objects[*karpv1.NodeClaim]
	pools      objects[*karpv1.NodePool]
	daemonSets objects[*appsv1.DaemonSet]
	budgets    objects[*policyv1.PodDisruptionBudget]
	namespaces objects[*corev1.Namespace]
	storage    storageTable
	extras     extraTable
	assumed    map[string]*Assumption
	records    map[recordKey]*model.Node
}

// objects holds the latest version of each object of one kind.
type objects[T client.Object] map[types.NamespacedName]T

// put stores or, if it is gone, drops an object, and returns the version that it replaces.
func (o objects[T]) put(object T, gone bool) (previous T, known bool) {
	key := client.ObjectKeyFromObject(object)
	previous, known = o[key]
	if gone {
		delete(o, key)
	} else {
		o[key] = object
	}
	return previous, known
}

// New returns an empty cluster.
func New(taints taint.Policy, features ingest.Features, clock clock.PassiveClock) *Cluster {
	return &Cluster{
		taints: taints, clock: clock,
		pods: newPodTable(), storage: newStorageTable(), extras: extraTable{Features: features, objects: ingest.Extras{}},
		nodes: objects[*corev1.Node]{}, claims: objects[*karpv1.NodeClaim]{}, pools: objects[*karpv1.NodePool]{},
		daemonSets: objects[*appsv1.DaemonSet]{}, budgets: objects[*policyv1.PodDisruptionBudget]{},
		namespaces: objects[*corev1.Namespace]{}, assumed: map[string]*Assumption{},
	}
}

// Observe takes in the latest version of an object.
func (c *Cluster) Observe(object client.Object) Change { return c.apply(object, false) }

// Forget drops an object that has been deleted.
func (c *Cluster) Forget(object client.Object) Change { return c.apply(object, true) }

func (c *Cluster) apply(object client.Object, gone bool) Change {
	c.mu.Lock()
	defer c.mu.Unlock()
	supplyChanged := gone
	switch o := object.(type) {
	case *corev1.Pod:
		before := c.pods.changes
		if change := c.pods.put(o, gone || ingest.Finished(o)); change != Unchanged {
			return change
		}
		// A pod that binds in a buffer's room is never seen to wait.
		supplyChanged = c.extras.keepsRoom() && c.pods.changes != before
	case *corev1.Node:
		was, known := c.nodes.put(o, gone)
		supplyChanged = gone || known && standingOf(was) != standingOf(o)
		if c.extras.Devices && (gone || !known || !maps.Equal(was.Labels, o.Labels)) {
			c.extras.deviceChanges++
		}
	case *karpv1.NodeClaim:
		delete(c.assumed, o.Name)
		was, known := c.claims.put(o, gone)
		supplyChanged = gone || known && (was.DeletionTimestamp == nil && o.DeletionTimestamp != nil || stuck(was) != stuck(o))
	case *karpv1.NodePool:
		was, known := c.pools.put(o, gone)
		supplyChanged = gone || !known || was.Generation != o.Generation || c.usable(was) != c.usable(o) ||
			!model.BackoffOf(was).Until.Equal(model.BackoffOf(o).Until)
	case *appsv1.DaemonSet:
		c.daemonSets.put(o, gone)
	case *policyv1.PodDisruptionBudget:
		c.budgets.put(o, gone)
	case *corev1.Namespace:
		c.namespaces.put(o, gone)
	case *corev1.PersistentVolumeClaim, *corev1.PersistentVolume, *storagev1.StorageClass, *storagev1.CSINode:
		c.storage.put(o, gone)
	default:
		supplyChanged = c.extras.put(o, gone)
	}
	if supplyChanged {
		return SupplyChanged
	}
	return Unchanged
}

func stuck(claim *karpv1.NodeClaim) bool {
	return meta.IsStatusConditionTrue(claim.Status.Conditions, model.ConditionStuck)
}

// standing is those facts about a node whose change calls for a new plan.
type standing struct{ initialized, leaving, deleted bool }

func standingOf(node *corev1.Node) standing {
	return standing{node.Labels[karpv1.LabelInitialized] == "true", taint.IsLeaving(node.Spec.Taints), node.DeletionTimestamp != nil}
}
