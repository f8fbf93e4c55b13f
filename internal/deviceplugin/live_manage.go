package deviceplugin

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// AnnotationManaged, set to "true", marks the DaemonSet as Tenon's to rewrite and to delete.
const AnnotationManaged = "tenon.sh/managed"

// Installed is a plugin's DaemonSet in a cluster.
type Installed struct {
	*appsv1.DaemonSet
	// Nodes are the terms of its node selector and required affinity.
	Nodes model.NodeTerms
}

// GroupsFor returns the groups that the managed DaemonSet must serve; none means that it is not needed. Pools must
// come before machines among the needs. current is nil if there is no DaemonSet yet. hosts has the host names
// of all Nodes, since a new node may take a departed one's.
func GroupsFor(needs []Need, current *Installed, hosts sets.Set[string]) []Group {
	var bundling []Need
	var groups []Group
	var selected model.NodeTerms
	for _, need := range needs {
		group := need.Group
		if need.unsure {
			if current == nil || !need.selectedBy(current.Nodes) {
				if need.mayBundle {
					bundling = append(bundling, need)
				}
				continue
			}
			group = need.asServedBy(current)
		} else if need.classUnread && current != nil && need.selectedBy(current.Nodes) {
			group.Nodes = need.asServedBy(current).Nodes
		}
		if current != nil {
			group.Taints = slices.Concat(group.Taints, current.tolerated(need.undeclared))
		}
		// A machine that is covered already must not change the template as it comes and goes.
		if need.open == nil && len(selected) > 0 && selected.Match(model.LookupIn(need.labels)) {
			group.Nodes = nil
		}
		groups, selected = append(groups, group), append(selected, group.Nodes...)
	}
	var before model.NodeTerms
	if current != nil {
		before = current.Nodes
	}
	keepOff(groups, bundling, listedHosts(before, corev1.NodeSelectorOpNotIn).Difference(hosts))
	keepDeparted(groups, listedHosts(before, corev1.NodeSelectorOpIn).Difference(hosts))
	return groups
}

func (set *Installed) tolerated(taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool { return !taint.Tolerated(set.Spec.Template.Spec.Tolerations, t) })
}

// asServedBy returns as much of a need as the DaemonSet meets now.
func (n Need) asServedBy(set *Installed) Group {
	group := Group{Name: n.Name, Taints: set.tolerated(n.Taints)}
	group.Nodes = slices.DeleteFunc(slices.Clone(set.Nodes), func(term model.Requirements) bool {
		// An empty term reads as a test of the node's name, which cannot be written back as one of a label.
		byName := slices.ContainsFunc(term, func(r model.Requirement) bool { return r.Key == model.NodeNameField })
		return byName || !n.selectedBy(model.NodeTerms{term})
	})
	if len(group.Nodes) == 0 && n.open == nil {
		group.Nodes = onlyHost(n.labels)
	}
	return group
}

// Overlaps reports whether another plugin can run where one of the needs puts the managed one.
func Overlaps(other Installed, needs []Need) bool {
	return slices.ContainsFunc(needs, func(need Need) bool {
		return !need.unsure && need.selectedBy(other.Nodes) && len(untolerated(other.Spec.Template.Spec.Tolerations, need.lasting)) == 0
	})
}

// Repair returns the DaemonSet with the wanted pod spec, or nil if it has that already. The template's metadata is
// left alone, since `kubectl rollout restart` writes there and the selector cannot change.
func Repair(current, wanted *appsv1.DaemonSet) *appsv1.DaemonSet {
	if equality.Semantic.DeepEqual(withoutDefaults(&current.Spec.Template.Spec), withoutDefaults(&wanted.Spec.Template.Spec)) {
		return nil
	}
	repaired := current.DeepCopy()
	repaired.Spec.Template.Spec = *wanted.Spec.Template.Spec.DeepCopy()
	delete(repaired.Annotations, AnnotationAddedTolerations)
	return repaired
}

// withoutDefaults keeps what decides where the plugin runs and what it does there. The rest is open to the API
// server's defaults and to admission policies, which would otherwise be fought for ever.
func withoutDefaults(spec *corev1.PodSpec) corev1.PodSpec {
	out := corev1.PodSpec{
		Affinity: spec.Affinity, NodeSelector: spec.NodeSelector, NodeName: spec.NodeName,
		Tolerations: spec.Tolerations, PriorityClassName: spec.PriorityClassName,
	}
	for _, c := range spec.Containers {
		out.Containers = append(out.Containers, corev1.Container{
			Name: c.Name, Image: c.Image, Command: c.Command, Args: c.Args, Env: c.Env, EnvFrom: c.EnvFrom,
			VolumeMounts: c.VolumeMounts, SecurityContext: c.SecurityContext,
		})
	}
	for _, v := range spec.Volumes {
		if v.HostPath != nil {
			v.HostPath = &corev1.HostPathVolumeSource{Path: v.HostPath.Path}
		}
		out.Volumes = append(out.Volumes, v)
	}
	return out
}
