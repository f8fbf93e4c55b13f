package provision

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
)

// warnBeforeLaunch speaks up if a planned node would have GPUs that no device plugin can advertise. The node is
// launched all the same: a plugin may be on its way, or be of a kind that Tenon does not recognise.
func (r *Reconciler) warnBeforeLaunch(ctx context.Context, node *plan.NewNode, pool *karpv1.NodePool) {
	if !deviceplugin.CountsGPUs(node.Type.Capacity) || node.Type.BundledGPUPlugin || slices.ContainsFunc(node.Pods, claimsDevices) {
		return
	}
	label := func(key string) (string, bool) {
		for _, labels := range []map[string]string{node.Order.Labels, node.Pool.Labels} {
			if value, ok := labels[key]; ok {
				return value, true
			}
		}
		return node.Type.Label(node.Offering, key)
	}
	plugins, listed := r.devicePlugins(ctx)
	if !listed {
		return
	}
	if obstacle := deviceplugin.Obstacle(plugins, label, node.Pool.Taints); obstacle != "" {
		r.Log.Warn("launching a GPU node that no NVIDIA device plugin can reach", "nodepool", pool.Name, "instance-type", node.Type.Name, "cause", obstacle)
		r.warnOfObstacle(pool, node.Pods, obstacle)
	}
}

// warnWhileWaiting keeps the warning alive for as long as pods wait for such a node, since events expire.
func (r *Reconciler) warnWhileWaiting(ctx context.Context, assignments []plan.Assignment, view state.View) {
	for _, assignment := range assignments {
		node := assignment.Node
		if node.Stage != model.Registered || !slices.ContainsFunc(assignment.Pods, wantsGPUs) || !needsPlugin(node, view.Pools) {
			continue
		}
		plugins, listed := r.devicePlugins(ctx)
		if !listed {
			return
		}
		if obstacle := deviceplugin.ObstacleOnNode(plugins, node); obstacle != "" {
			r.warnOfObstacle(view.NodePools[node.Pool], assignment.Pods, obstacle)
		}
	}
}

func needsPlugin(node *model.Node, pools []*model.Pool) bool {
	return slices.ContainsFunc(pools, func(pool *model.Pool) bool {
		return pool.Name == node.Pool && slices.ContainsFunc(pool.InstanceTypes, func(t *model.InstanceType) bool {
			return t.Name == node.Labels[corev1.LabelInstanceTypeStable] && !t.BundledGPUPlugin
		})
	})
}

// claimsDevices reports whether a pod gets them from a DRA driver, which takes the plugin's place.
func claimsDevices(pod *model.Pod) bool { return len(pod.Shape.Drivers) > 0 }

func wantsGPUs(pod *model.Pod) bool { return deviceplugin.CountsGPUs(pod.Shape.Requests) }

func (r *Reconciler) devicePlugins(ctx context.Context) (plugins []model.DaemonSet, listed bool) {
	var sets appsv1.DaemonSetList
	if err := r.Client.List(ctx, &sets, client.UnsafeDisableDeepCopy); err != nil {
		r.Log.Error("could not look for an NVIDIA device plugin", "error", err)
		return nil, false
	}
	for i := range sets.Items {
		if set := &sets.Items[i]; set.DeletionTimestamp == nil && deviceplugin.IsPlugin(&set.Spec.Template.Spec) {
			plugins = append(plugins, ingest.DaemonSet(set, nil))
		}
	}
	return plugins, true
}

func (r *Reconciler) warnOfObstacle(pool *karpv1.NodePool, pods []*model.Pod, obstacle string) {
	warning := event.Event{
		Warning: true, Reason: "DevicePluginUnreachable", Quiet: 5 * time.Minute,
		Message: "No NVIDIA device plugin can run on the GPU nodes of NodePool " + pool.Name + ": " + obstacle,
	}
	r.Recorder.Publish(pool, warning)
	for _, pod := range pods {
		if wantsGPUs(pod) && pod.Buffer == "" {
			r.Recorder.Publish(stub(pod), warning)
		}
	}
}
