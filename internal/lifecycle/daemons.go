package lifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// How long after a Node joined its registration may wait for a DaemonSet's pod:
// for one that kube-scheduler has yet to look at, and for one that is missing
// or was refused, and so may never come.
const (
	queuedDaemonPatience  = 2 * time.Minute
	missingDaemonPatience = 30 * time.Second
)

// ReasonDaemonSetsPending is on the Registered condition while DaemonHeadStart lasts.
const ReasonDaemonSetsPending = "RegistrationHookPending"

// DaemonPod is how far a DaemonSet's pod for one node has come.
type DaemonPod int

// A pod that kube-scheduler refused counts as missing.
const (
	DaemonPodMissing DaemonPod = iota
	DaemonPodQueued
	DaemonPodBound
)

// Daemon is a DaemonSet and its pod for one node.
type Daemon struct {
	model.DaemonSet
	Pod DaemonPod
}

// DaemonHeadStart returns how much longer an unregistered Node should stay so,
// and for which DaemonSet. Those that tolerate its taints can bind before it
// opens; afterwards a crowd of pending pods could take their room for good.
func DaemonHeadStart(node *corev1.Node, daemons []Daemon, now time.Time) (wait time.Duration, awaited string) {
	for _, daemon := range daemons {
		if daemon.Pod == DaemonPodBound || !reaches(daemon.Shape, node) {
			continue
		}
		patience := missingDaemonPatience
		if daemon.Pod == DaemonPodQueued {
			patience = queuedDaemonPatience
		}
		name := daemon.Shape.Namespace + "/" + daemon.Name
		if left := node.CreationTimestamp.Add(patience).Sub(now); left > wait || left > 0 && left == wait && name < awaited {
			wait, awaited = left, name
		}
	}
	return wait, awaited
}

// reaches reports whether a node's present labels and taints admit a pod.
func reaches(shape *model.Shape, node *corev1.Node) bool {
	return shape.NodeTerms.Match(model.LookupIn(node.Labels)) && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !taint.Tolerated(shape.Tolerations, t)
	})
}
