package provision

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/flowcontrol"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

// Nominations are a courtesy, and a large batch must not flood the API server with them.
const (
	nominationsPerSecond = 5
	nominationBurst      = 10
)

func (r *Reconciler) announce(decided *plan.Plan, launches []launch, view state.View) {
	for _, l := range launches {
		r.nominate(l.node.Pods, "nodeclaim/"+l.claim.Name)
	}
	for _, assignment := range decided.Existing {
		r.nominate(assignment.Pods, assignment.Node.ID())
	}
	why := map[string]string{}
	for _, refusal := range decided.Unschedulable {
		shape := refusal.Pod.Shape
		if refusal.Pod.Buffer != "" || shunsPools(shape) {
			continue
		}
		if why[shape.ID] == "" {
			why[shape.ID] = cmp.Or(pauseFor(shape, view.Paused), refusal.Reason.String())
		}
		r.Recorder.Publish(stub(refusal.Pod), event.Event{
			Warning: true, Reason: "FailedScheduling", Message: "No node can be launched for the pod: " + why[shape.ID], Quiet: 5 * time.Minute,
		})
	}
	wanted := view.Static
	if len(view.Pending) > 0 {
		wanted = slices.Concat(wanted, view.Pools)
	}
	for _, pool := range wanted {
		if !fit.CanLaunch(pool) {
			r.Recorder.Publish(view.NodePools[pool.Name], event.Event{
				Warning: true, Reason: "NoCompatibleInstanceTypes", Message: "No instance type meets the pool's requirements and labels", Quiet: time.Minute,
			})
		}
	}
}

// shunsPools reports whether a pod asks to run on no node of any pool, as Tenon's own do.
func shunsPools(shape *model.Shape) bool {
	return len(shape.NodeTerms) > 0 && !slices.ContainsFunc(shape.NodeTerms, func(term model.Requirements) bool {
		return !slices.ContainsFunc(term, func(r model.Requirement) bool {
			return r.Key == karpv1.LabelNodePool && r.Operator == corev1.NodeSelectorOpDoesNotExist
		})
	})
}

// pauseFor tells of a pool that the planner was not shown, and that the pod could use.
func pauseFor(shape *model.Shape, paused []state.PausedPool) string {
	for _, pool := range paused {
		if shape.Unsupported == "" && slices.ContainsFunc(fit.OffersOf(pool.Pool), func(offer fit.Offer) bool {
			return offer.Type.Allocatable.Covers(shape.Requests) && fit.Admits(shape, offer.Label, pool.Taints)
		}) {
			return fmt.Sprintf("NodePool %s %s", pool.Name, pool.Backoff)
		}
	}
	return ""
}

func (r *Reconciler) nominate(pods []*model.Pod, where string) {
	if r.nominations == nil {
		r.nominations = flowcontrol.NewTokenBucketPassiveRateLimiterWithClock(nominationsPerSecond, nominationBurst, r.Clock)
	}
	for _, pod := range pods {
		if pod.Buffer != "" {
			continue
		}
		if !r.nominations.TryAccept() {
			return
		}
		r.Recorder.Publish(stub(pod), event.Event{Reason: "Nominated", Message: "The pod is expected to run on " + where})
	}
}

// stub is as much of a pod as an event refers to.
func stub(pod *model.Pod) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Shape.Namespace, Name: pod.Name, UID: pod.UID}}
}
