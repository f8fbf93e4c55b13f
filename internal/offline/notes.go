package offline

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/overlay"
	"tenon.sh/tenon/internal/phrase"
	"tenon.sh/tenon/internal/taint"
)

// noteIdleSettings tells of what a pool says to no effect, which is most often a slip.
func (c *Cluster) noteIdleSettings(pool *karpv1.NodePool, types []*model.InstanceType) {
	for _, requirement := range model.RequirementsOf(pool.Spec.Template.Spec.Requirements) {
		if model.CanonicalLabel(requirement.Key) != corev1.LabelInstanceTypeStable {
			continue
		}
		for _, name := range requirement.Values {
			if !slices.ContainsFunc(types, func(t *model.InstanceType) bool { return t.Name == name }) {
				c.Note("NodePool %s: the catalog has no instance type %q; check its spelling", pool.Name, name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pool.Spec.Limits)) {
		if name != model.ResourceNodes && !slices.ContainsFunc(types, func(t *model.InstanceType) bool { return t.Capacity[name] > 0 }) {
			c.Note("NodePool %s: no instance type has the resource %q, so its limit bounds nothing; check its spelling", pool.Name, name)
		}
	}
}

// NoteUserData passes on the warnings that rendering the user data of a pool's nodes gives.
func (c *Cluster) NoteUserData(pool *karpv1.NodePool) {
	spec := &pool.Spec.Template.Spec
	document := c.ClassDocument(spec.NodeClassRef)
	if document == nil || !c.HasUserData(document) {
		return
	}
	class, ok := document.Object.(*awsv1.EC2NodeClass)
	if !ok {
		return
	}
	rendered, err := bootstrap.Render(bootstrap.Request{
		Class: class, Cluster: bootstrap.PlaceholderCluster(), Labels: ingest.ClaimLabels(pool, nil),
		Taints: taint.Declared{Taints: spec.Taints, StartupTaints: spec.StartupTaints},
	})
	if err != nil {
		c.Note("NodePool %s: its nodes would not launch with EC2NodeClass %s: %v", pool.Name, class.Name, err)
	}
	for _, warning := range rendered.Warnings {
		c.Note("EC2NodeClass %s: %s", class.Name, warning)
	}
}

// NoteScaledToZero explains a plan with no pods. Old ReplicaSets of a Deployment always have none.
func (c *Cluster) NoteScaledToZero() {
	var idle []string
	for _, document := range c.Input.Documents {
		var replicas *int32
		switch o := document.Object.(type) {
		case *appsv1.Deployment:
			replicas = o.Spec.Replicas
		case *appsv1.StatefulSet:
			replicas = o.Spec.Replicas
		case *appsv1.ReplicaSet:
			if len(o.OwnerReferences) == 0 {
				replicas = o.Spec.Replicas
			}
		}
		if replicas != nil && *replicas == 0 && !document.Captured {
			idle = append(idle, document.Kind+" "+document.Namespace+"/"+document.Name)
		}
	}
	if len(idle) > 0 {
		c.Note("replicas is 0 in %s, so no pods are planned there", lifecycle.NameSome(idle))
	}
}

// noteAbsentNodes tells of a dump whose Pods came without their Nodes.
func (c *Cluster) noteAbsentNodes() {
	present := map[string]bool{"": true}
	for _, node := range c.Input.Objects.Nodes {
		present[node.Name] = true
	}
	strays := 0
	for _, pod := range c.Input.Objects.Pods {
		if !present[pod.Spec.NodeName] && !ingest.Finished(pod) {
			strays++
		}
	}
	if strays > 0 {
		c.Note("left out %s bound to nodes that are not in the input; add the Nodes to count their room", phrase.Count(strays, "pod"))
	}
}

// noteExtras tells of each overlay and buffer that has no effect.
func (c *Cluster) noteExtras(snapshot *model.Snapshot) {
	objects := &c.Input.Objects
	overlays := ingest.All[*karpv1alpha1.NodeOverlay](objects.Extras)
	_, rejected := overlay.Evaluate(overlays, slices.Concat(snapshot.Pools, snapshot.Static))
	for _, o := range overlays {
		if !objects.Features.Overlays {
			c.Note("NodeOverlays have no effect without --feature-gates NodeOverlay=true")
		} else if why, ok := rejected[o.Name]; ok {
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
