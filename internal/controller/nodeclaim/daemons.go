package nodeclaim

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

// awaitDaemons returns how long registration should still wait for DaemonSet pods, and says so on the claim.
func (r *Reconciler) awaitDaemons(ctx context.Context, claim *karpv1.NodeClaim, nodes []*corev1.Node) (time.Duration, error) {
	conditions := lifecycle.ClaimConditions(claim)
	registered := conditions.Get(karpv1.ConditionRegistered)
	if len(nodes) != 1 || !taint.IsUnregistered(nodes[0].Spec.Taints) || registered != nil && registered.Status != metav1.ConditionUnknown {
		return 0, nil
	}
	daemons, err := r.daemonsFor(ctx, nodes[0])
	if err != nil {
		return 0, err
	}
	wait, awaited := lifecycle.DaemonHeadStart(nodes[0], daemons, r.Clock.Now())
	if wait > 0 {
		r.Log.Debug("waiting for a DaemonSet's pod", "nodeclaim", claim.Name, "daemonset", awaited)
		conditions.Set(lifecycle.Unknown(karpv1.ConditionRegistered, lifecycle.ReasonDaemonSetsPending,
			"waiting for DaemonSet pods to bind before other pods can take their room"), r.Clock.Now())
	}
	return wait, nil
}

func (r *Reconciler) daemonsFor(ctx context.Context, node *corev1.Node) ([]lifecycle.Daemon, error) {
	var sets appsv1.DaemonSetList
	if err := r.Client.List(ctx, &sets); err != nil {
		return nil, fmt.Errorf("listing DaemonSets: %w", err)
	}
	var pods corev1.PodList
	if err := r.Client.List(ctx, &pods, client.MatchingFields{index.DaemonPodNode: node.Name}); err != nil {
		return nil, fmt.Errorf("listing the DaemonSet pods of node %s: %w", node.Name, err)
	}
	var daemons []lifecycle.Daemon
	for i := range sets.Items {
		set := &sets.Items[i]
		if set.DeletionTimestamp != nil {
			continue
		}
		daemon := lifecycle.Daemon{DaemonSet: ingest.DaemonSet(set, nil)}
		for j := range pods.Items {
			switch pod := &pods.Items[j]; {
			case !metav1.IsControlledBy(pod, set):
			case pod.Spec.NodeName != "":
				daemon.Pod = lifecycle.DaemonPodBound
			case !ingest.Refused(pod):
				daemon.Pod = max(daemon.Pod, lifecycle.DaemonPodQueued)
			}
		}
		daemons = append(daemons, daemon)
	}
	return daemons, nil
}
