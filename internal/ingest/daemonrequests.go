package ingest

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"tenon.sh/tenon/internal/model"
)

// DaemonRequests remembers what each DaemonSet's newest pod asks for. The zero value is ready for use.
type DaemonRequests struct {
	newest map[types.NamespacedName]daemonPod
}

type daemonPod struct {
	created time.Time
	pod     *model.Pod
}

// Observe takes note of a pod, if it is the newest of a DaemonSet.
func (d *DaemonRequests) Observe(pod *model.Pod, created time.Time) {
	if pod.DaemonSet == "" {
		return
	}
	key := types.NamespacedName{Namespace: pod.Shape.Namespace, Name: pod.DaemonSet}
	if known, ok := d.newest[key]; ok && (known.created.After(created) || known.created.Equal(created) && known.pod.Name > pod.Name) {
		return
	}
	if d.newest == nil {
		d.newest = map[types.NamespacedName]daemonPod{}
	}
	d.newest[key] = daemonPod{created, pod}
}

// Forget drops a pod that is gone, so that it does not outlast a change to its DaemonSet.
func (d *DaemonRequests) Forget(pod *model.Pod) {
	key := types.NamespacedName{Namespace: pod.Shape.Namespace, Name: pod.DaemonSet}
	if known, ok := d.newest[key]; ok && known.pod.Name == pod.Name {
		delete(d.newest, key)
	}
}

// Of returns the requests of the DaemonSet's newest pod, or nil.
func (d *DaemonRequests) Of(set *appsv1.DaemonSet) model.Resources {
	if known, ok := d.newest[types.NamespacedName{Namespace: set.Namespace, Name: set.Name}]; ok {
		return known.pod.Shape.Requests
	}
	return nil
}
