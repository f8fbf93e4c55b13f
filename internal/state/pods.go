package state

import (
	"maps"
	"slices"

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

const pendingNode = ""

func newPodTable() podTable {
	return podTable{nodeOf: map[types.NamespacedName]string{}, byNode: map[string]*podSet{}, shapes: map[string]*sharedShape{}}
}

func (t *podTable) put(object *corev1.Pod, gone bool) Change {
	key := client.ObjectKeyFromObject(object)
	node, known := t.nodeOf[key]
	wasPending := known && node == pendingNode
	pending := !gone && ingest.Provisionable(object)

	var pod *model.Pod
	if pending || !gone && object.Spec.NodeName != "" {
		pod = ingest.Pod(object)
	}
	if known {
		old := t.byNode[node].pods[key]
		if pod != nil && node == object.Spec.NodeName && same(old, pod) {
			return Unchanged
		}
		t.remove(key, node, old)
	}
	if pod != nil {
		t.add(key, object.Spec.NodeName, pod)
		t.daemon.Observe(pod, object.CreationTimestamp.Time)
	}
	if pending || wasPending {
		return DemandChanged
	}
	return Unchanged
}

// same is true of most updates, which touch only a pod's status.
func same(a, b *model.Pod) bool {
	other := *b
	other.Shape = a.Shape
	return a.Shape.ID == b.Shape.ID && *a == other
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
	if t.shapes[pod.Shape.ID].users--; t.shapes[pod.Shape.ID].users == 0 {
		delete(t.shapes, pod.Shape.ID)
	}
	t.daemon.Forget(pod)

	set := t.byNode[node]
	t.changes++
	set.version = t.changes
	if delete(set.pods, key); len(set.pods) == 0 {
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
