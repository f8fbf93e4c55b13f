package eksctl

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/model"
)

// The labels by which eksctl and EKS name a node's group.
const (
	labelNodeGroup        = "alpha.eksctl.io/nodegroup-name"
	labelManagedNodeGroup = "eks.amazonaws.com/nodegroup"
)

// Coverage is what some node groups ask of the device plugin's DaemonSet.
type Coverage struct {
	Groups []deviceplugin.Group
	// Needless says, for each group that needs no DaemonSet, why not.
	Needless []string
	// Warnings tell of groups whose GPUs may not work even so.
	Warnings []string
}

// Cover sorts node groups into those that need the DaemonSet and those that do not.
func Cover(all []NodeGroup) Coverage {
	var c Coverage
	for _, g := range all {
		say := func(list *[]string, text string) {
			*list = append(*list, fmt.Sprintf("node group %s %s", g.Name, text))
		}
		for _, name := range g.unknownTypes {
			say(&c.Warnings, "names "+name+", which the catalog lacks, so it is judged by its name; check its spelling")
		}
		switch {
		case g.image == imageWindows:
			say(&c.Needless, "runs Windows, where the plugin does not")
		case len(g.NVIDIATypes) == 0 && !g.hidden:
			say(&c.Needless, "has no NVIDIA GPU in "+g.source)
		case g.image == imageWithPlugin:
			say(&c.Needless, "runs Bottlerocket, which bundles the plugin")
		case g.hidden:
			say(&c.Warnings, "is left out, since "+g.source+"; if it has NVIDIA GPUs, name the type under instanceType in a copy of the file")
		default:
			c.Groups = append(c.Groups, deviceplugin.Group{Name: g.Name, Taints: g.Taints, Nodes: model.NodeTerms{g.nodes(all)}})
			if g.image == imageWithoutDriver {
				say(&c.Warnings, "runs Ubuntu, whose standard images have no NVIDIA driver; the plugin fails there until one is installed")
			}
		}
	}
	return c
}

// nodes picks the group's nodes by instance type, and leaves out the nodes of
// the same types that must not run the plugin: those of other groups, and those
// of NodePools, which are judged by their own class.
func (g NodeGroup) nodes(all []NodeGroup) model.Requirements {
	var names, managedNames []string
	for _, other := range all {
		shares := other.hidden || slices.ContainsFunc(other.NVIDIATypes, func(name string) bool { return slices.Contains(g.NVIDIATypes, name) })
		if shares && other.Cluster == g.Cluster && other.Name != g.Name && (other.image == imageWithPlugin || other.image == imageWindows) {
			names = append(names, other.Name)
			if other.Managed {
				managedNames = append(managedNames, other.Name)
			}
		}
	}
	term := model.Requirements{
		model.In(corev1.LabelInstanceTypeStable, g.NVIDIATypes...),
		{Key: karpv1.LabelNodePool, Operator: corev1.NodeSelectorOpDoesNotExist},
	}
	if len(names) > 0 {
		term = append(term, model.Requirement{Key: labelNodeGroup, Operator: corev1.NodeSelectorOpNotIn, Values: names})
	}
	if len(managedNames) > 0 {
		term = append(term, model.Requirement{Key: labelManagedNodeGroup, Operator: corev1.NodeSelectorOpNotIn, Values: managedNames})
	}
	return term
}
