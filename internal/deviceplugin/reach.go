package deviceplugin

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Obstacle says what keeps all of the plugins off a node and how to mend that, or returns "" if one can run there.
// The node is yet to launch, so labels from discovery may still come. The taints are those that stay: a startup
// taint only delays a plugin.
func Obstacle(plugins []model.DaemonSet, label model.LabelLookup, taints []corev1.Taint) string {
	return obstacle(plugins, label, taints, isDiscovered)
}

// ObstacleOnNode is Obstacle for a registered node, which is judged by the labels that it has.
func ObstacleOnNode(plugins []model.DaemonSet, node *model.Node) string {
	return obstacle(plugins, node.Label, node.Taints, func(string) bool { return false })
}

func obstacle(plugins []model.DaemonSet, label model.LabelLookup, taints []corev1.Taint, open func(key string) bool) string {
	if len(plugins) == 0 {
		return "none is installed; run Tenon with --nvidia-device-plugin=manage, or apply the output of `tenon device-plugin`" +
			mustTolerate(taints)
	}
	var repelled, unselected []string
	for _, plugin := range plugins {
		name := plugin.Shape.Namespace + "/" + plugin.Name
		missing := untolerated(plugin.Shape.Tolerations, taints)
		unmet, selected := selection(plugin.Shape.NodeTerms, label, open)
		_, labelled := label(unmet.Key)
		switch {
		case !selected && !labelled && isDiscovered(unmet.Key):
			unselected = append(unselected, fmt.Sprintf("DaemonSet %s runs only where %s, and nothing has labelled the node so yet; run node feature discovery there, or label the pool so%s",
				name, unmet, mustTolerate(missing)))
		case !selected:
			unselected = append(unselected, fmt.Sprintf("DaemonSet %s runs only where %s; label the pool so, or widen the DaemonSet's selector%s",
				name, unmet, mustTolerate(missing)))
		case len(missing) > 0:
			repelled = append(repelled, fmt.Sprintf("DaemonSet %s does not tolerate %s; add the toleration, or run Tenon with --nvidia-device-plugin=tolerate",
				name, spell(missing)))
		default:
			return ""
		}
	}
	// A plugin that selects the node is the one that was meant for it.
	if len(repelled) > 0 {
		return slices.Min(repelled)
	}
	return slices.Min(unselected)
}

// selection reports whether the terms can come to select a node, and if not, a requirement that it fails.
// Any requirement on a missing label whose key is open is taken to hold.
func selection(terms model.NodeTerms, label model.LabelLookup, open func(key string) bool) (unmet model.Requirement, selected bool) {
	fails := func(r model.Requirement) bool {
		value, present := label(r.Key)
		switch {
		case r.Key == karpv1.LabelInitialized:
			// That label waits for the GPUs, and so for the plugin.
			return !r.Admits("", false)
		case !present && open(r.Key):
			return false
		default:
			return !r.Admits(value, present)
		}
	}
	for _, term := range slices.Backward(terms) {
		i := slices.IndexFunc(term, fails)
		if i < 0 {
			return model.Requirement{}, true
		}
		unmet = term[i]
	}
	return unmet, len(terms) == 0
}

// isDiscovered reports whether the AMI, node feature discovery or the GPU operator may add a label that no pool declares.
func isDiscovered(key string) bool {
	return strings.HasPrefix(key, "nvidia.com/") || strings.HasPrefix(key, "feature.node.kubernetes.io/")
}

// untolerated returns the taints that keep a DaemonSet's pod off a node.
func untolerated(tolerations []corev1.Toleration, taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectPreferNoSchedule || taint.Tolerated(tolerations, t)
	})
}

func mustTolerate(taints []corev1.Taint) string {
	if taints = untolerated(nil, taints); len(taints) == 0 {
		return ""
	}
	return " (the plugin must tolerate " + spell(taints) + ")"
}

func spell(taints []corev1.Taint) string {
	spelt := make([]string, len(taints))
	for i := range taints {
		spelt[i] = taints[i].ToString()
	}
	return strings.Join(spelt, ", ")
}
