package state

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

// podTable holds the pods that take room or wait for it.
type podTable struct {
	// nodeOf has every pod in the table; "" means pending.
	nodeOf map[types.NamespacedName]string
	// queued has the creation times of the pending pods that kube-scheduler has yet to look at.
	queued map[types.NamespacedName]time.Time
	byNode map[string]*podSet
	shapes map[string]*sharedShape
	daemon ingest.DaemonRequests
	// changes numbers the edits, so that a set's version never repeats.
	changes uint64
}

type podSet struct {
	pods    map[types.NamespacedName]*model.Pod
	version uint64
}

type sharedShape struct {
	shape *model.Shape
	users int
}

const (
	pendingNode = ""
	// queuePatience is far more than an idle kube-scheduler needs, and allows for timestamps cut to the second.
	queuePatience = 3 * time.Second
)

func newPodTable() podTable {
	return podTable{
		nodeOf: map[types.NamespacedName]string{}, queued: map[types.NamespacedName]time.Time{},
		byNode: map[string]*podSet{}, shapes: map[string]*sharedShape{},
	}
}

func (t *podTable) put(object *corev1.Pod, gone bool) Change {
	key := client.ObjectKeyFromObject(object)
	node, known := t.nodeOf[key]
	_, wasQueued := t.queued[key]
	wasRefused := known && node == pendingNode && !wasQueued
	refused, queued := !gone && ingest.Provisionable(object), !gone && ingest.Queued(object)
	delete(t.queued, key)
	if queued {
		t.queued[key] = object.CreationTimestamp.Time
	}

	var pod *model.Pod
	if refused || queued || !gone && object.Spec.NodeName != "" {
		pod = ingest.Pod(object)
	}
	if known && pod != nil && node == object.Spec.NodeName && same(t.byNode[node].pods[key], pod) {
		t.addPasses(key, pod.UID, pod.Passes...)
		if refused == wasRefused {
			return Unchanged
		}
		return DemandChanged
	}
	if known {
		t.remove(key, node, t.byNode[node].pods[key])
	}
	if pod != nil {
		t.add(key, object.Spec.NodeName, pod)
		t.daemon.Observe(pod, object.CreationTimestamp.Time)
	}
	if refused || wasRefused {
		return DemandChanged
	}
	return Unchanged
}

// waiting returns the pods that kube-scheduler has refused, and those that are
// held up in its queue. In a burst it can take a minute to refuse them all, and
// a plan for a few at a time packs worse than one for all.
func (t *podTable) waiting(now time.Time) []*model.Pod {
	return slices.DeleteFunc(t.on(pendingNode), func(pod *model.Pod) bool {
		created, queued := t.queued[types.NamespacedName{Namespace: pod.Shape.Namespace, Name: pod.Name}]
		return queued && now.Sub(created) < queuePatience
	})
}

// same is true of most updates, which touch only a pod's status.
func same(a, b *model.Pod) bool {
	return a.UID == b.UID && a.Shape.ID == b.Shape.ID && a.DaemonSet == b.DaemonSet && a.Terminating == b.Terminating &&
		a.Movable == b.Movable && a.Passable == b.Passable && a.Workload == b.Workload && a.Cost == b.Cost
}

// AssumePass records that a pending pod has been given a pass, before the watch shows it.
func (c *Cluster) AssumePass(pod *model.Pod, claim string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pods.addPasses(types.NamespacedName{Namespace: pod.Shape.Namespace, Name: pod.Name}, pod.UID, claim)
}

// addPasses never drops one: a toleration cannot be removed, so a version of the pod that lacks it is an old one.
func (t *podTable) addPasses(key types.NamespacedName, uid types.UID, claims ...string) {
	pending := t.byNode[pendingNode]
	for _, claim := range claims {
		if pending == nil || pending.pods[key] == nil || pending.pods[key].UID != uid || slices.Contains(pending.pods[key].Passes, claim) {
			continue
		}
		pod := *pending.pods[key]
		pod.Passes = append(slices.Clip(pod.Passes), claim)
		pending.pods[key] = &pod
	}
}

func (t *podTable) add(key types.NamespacedName, node string, pod *model.Pod) {
	shared := t.shapes[pod.Shape.ID]
	if shared == nil {
		shared = &sharedShape{shape: pod.Shape}
		t.shapes[pod.Shape.ID] = shared
	}
	shared.users++
	pod.Shape = shared.shape

	set := t.byNode[node]
	if set == nil {
		set = &podSet{pods: map[types.NamespacedName]*model.Pod{}}
		t.byNode[node] = set
	}
	t.changes++
	set.pods[key], set.version = pod, t.changes
	t.nodeOf[key] = node
}

func (t *podTable) remove(key types.NamespacedName, node string, pod *model.Pod) {
	t.shapes[pod.Shape.ID].users--
	if t.shapes[pod.Shape.ID].users == 0 {
		delete(t.shapes, pod.Shape.ID)
	}
	t.daemon.Forget(pod)

	set := t.byNode[node]
	t.changes++
	set.version = t.changes
	delete(set.pods, key)
	if len(set.pods) == 0 {
		delete(t.byNode, node)
	}
	delete(t.nodeOf, key)
}

func (t *podTable) on(node string) []*model.Pod {
	if set := t.byNode[node]; set != nil {
		return slices.Collect(maps.Values(set.pods))
	}
	return nil
}

func (t *podTable) version(node string) uint64 {
	if set := t.byNode[node]; set != nil {
		return set.version
	}
	return 0
}
