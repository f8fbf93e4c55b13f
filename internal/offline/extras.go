package offline

import (
	"slices"

	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/overlay"
)

// noteExtras tells of each overlay and buffer that has no effect.
func (c *Cluster) noteExtras(snapshot *model.Snapshot) {
	objects := &c.Input.Objects
	overlays := ingest.All[*karpv1alpha1.NodeOverlay](objects.Extras)
	_, rejected := overlay.Evaluate(overlays, slices.Concat(snapshot.Pools, snapshot.Static))
	for _, o := range overlays {
		if why, isRejected := rejected[o.Name]; !objects.Features.Overlays {
			c.Note("NodeOverlays have no effect without --feature-gates NodeOverlay=true")
		} else if isRejected {
			c.Note("NodeOverlay %s has no effect: %s", o.Name, why.Message)
		}
	}
	buffers, _ := ingest.Buffers(objects.Extras)
	for _, b := range buffers {
		if !objects.Features.Buffers {
			c.Note("CapacityBuffers have no effect without --feature-gates CapacityBuffer=true")
		} else if b.Reason != "" {
			c.Note("CapacityBuffer %s/%s keeps no room: %s", b.Object.Namespace, b.Object.Name, b.Message)
		}
	}
}

// surplus returns the nodes that static pools would scale down.
func (c *Cluster) surplus(snapshot *model.Snapshot, guards *Guards) (surplus []*model.Node) {
	for _, pool := range snapshot.Static {
		var replicas []lifecycle.Replica
		nodes := map[string]*model.Node{}
		for _, node := range snapshot.Nodes {
			if node.Pool == pool.Name && !node.Leaving {
				nodes[node.ID()] = node
				replicas = append(replicas, lifecycle.Replica{Name: node.ID(), Claim: guards.Claims[node.Claim], Pods: guards.Pods[node.Name]})
			}
		}
		for _, replica := range lifecycle.Surplus(replicas, pool.Replicas, c.Now) {
			surplus = append(surplus, nodes[replica.Name])
		}
	}
	return surplus
}
