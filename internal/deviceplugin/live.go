package deviceplugin

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Need is a pool, or one machine, of a live cluster that the plugin must reach.
type Need struct {
	Group
	// lasting are the group's taints less its startup taints.
	lasting []corev1.Taint
	labels  map[string]string
	// open tells the keys whose values are not known until a launch. It is nil for a machine.
	open func(key string) bool
	// unsure marks what may or may not need the plugin. It keeps what serves it now, and gains nothing.
	unsure bool
	// undeclared are a Node's other taints, as from user data that has changed since. They keep their tolerations, and gain none.
	undeclared []corev1.Taint
	// mayBundle marks an unsure Bottlerocket node, which has its own plugin unless a DaemonSet serves it already.
	mayBundle bool
	// classUnread marks a machine that stays selected as it is now, since its class's newer nodes may bundle the plugin.
	classUnread bool
}

func (n Need) selectedBy(terms model.NodeTerms) bool {
	open := func(key string) bool { return isDiscovered(key) || n.open != nil && n.open(key) }
	_, selected := selection(terms, model.LookupIn(n.labels), open)
	return selected
}

// PoolNeed returns what a pool needs, if anything. Its instance types are nil if its class could not be read.
func PoolNeed(pool *model.Pool) (Need, bool) {
	if pool.InstanceTypes == nil {
		return undecided(pool.Name, pool.Labels, slices.Concat(pool.Taints, pool.StartupTaints)), true
	}
	group, ok := GroupOf(pool, bundles(pool.InstanceTypes))
	varies := func(key string) bool {
		return slices.ContainsFunc(pool.Requirements, func(r model.Requirement) bool { return r.Key == key }) ||
			slices.ContainsFunc(pool.InstanceTypes, func(t *model.InstanceType) bool {
				return slices.ContainsFunc(t.Offerings, func(offering model.Offering) bool {
					_, has := t.Label(&offering, key)
					return has
				})
			})
	}
	return Need{Group: group, lasting: pool.Taints, labels: pool.Labels, open: varies}, ok
}

// undecided is the need of something of which too little is known: any label may yet turn out to match.
func undecided(name string, labels map[string]string, taints []corev1.Taint) Need {
	return Need{Group: Group{Name: name, Taints: taints}, labels: labels, unsure: true, open: func(string) bool { return true }}
}

// MachineNeed returns what a machine needs, if anything: it keeps the taints and the OS that it was launched with,
// whatever has become of its pool and class. Either the claim or the Node may be nil. types is what the claim's class
// launches now, or nil if the class could not be read.
func MachineNeed(claim *karpv1.NodeClaim, node *corev1.Node, types []*model.InstanceType) (Need, bool) {
	if claim == nil {
		need := Need{Group: Group{Name: node.Name, Taints: node.Spec.Taints}, labels: node.Labels, unsure: true}
		return need, NodeHasGPUs(node) && !runsBottlerocket(node)
	}
	bundled, outdated := bundles(types), node != nil && lacksBundledPlugin(node)
	if !ClaimHasGPUs(claim) || bundled && !outdated || claim.Labels[corev1.LabelOSStable] == string(corev1.Windows) {
		return Need{}, false
	}
	declared := taint.DeclaredBy(claim)
	lasting := slices.Concat(declared.Taints, declared.OfKind(model.ClassTaints(types), taint.KindUndeclared))
	taints := slices.Concat(lasting, declared.StartupTaints)
	if claim.Status.ProviderID == "" {
		return undecided(claim.Name, claim.Labels, taints), true
	}

	labels := map[string]string{}
	maps.Copy(labels, claim.Labels)
	if node != nil {
		maps.Copy(labels, node.Labels)
	}
	need := Need{
		Group:       Group{Name: claim.Name, Taints: taints},
		lasting:     lasting,
		labels:      labels,
		unsure:      types == nil && !outdated,
		classUnread: types == nil,
	}
	if node != nil {
		need.undeclared = declared.OfKind(node.Spec.Taints, taint.KindUndeclared)
		if runsBottlerocket(node) && !outdated && !slices.ContainsFunc(types, func(t *model.InstanceType) bool { return t.RunsBottlerocket }) {
			need.unsure, need.mayBundle = true, true
		}
	}
	if bundled {
		// The class's newer nodes must stay clear of the plugin.
		need.Nodes = onlyHost(labels)
		return need, true
	}
	class := claim.Spec.NodeClassRef
	launched := &model.InstanceType{
		Name:     labels[corev1.LabelInstanceTypeStable],
		Labels:   labels,
		Capacity: model.ResourcesOf(claim.Status.Capacity),
	}
	for _, hardware := range nvidiaHardware([]*model.InstanceType{launched}) {
		need.Nodes = append(need.Nodes, model.Requirements{model.In(class.LabelKey(), class.Name), hardware, notWindows()})
	}
	return need, true
}

func onlyHost(labels map[string]string) model.NodeTerms {
	host, ok := labels[corev1.LabelHostname]
	if !ok {
		return nil
	}
	return model.NodeTerms{{model.In(corev1.LabelHostname, host)}}
}

func bundles(types []*model.InstanceType) bool {
	return slices.ContainsFunc(types, func(t *model.InstanceType) bool { return t.BundledGPUPlugin && IsNVIDIA(t) })
}

func runsBottlerocket(node *corev1.Node) bool {
	return strings.HasPrefix(node.Status.NodeInfo.OSImage, "Bottlerocket")
}

// lacksBundledPlugin reports whether the Node itself shows that its OS brings no plugin.
func lacksBundledPlugin(node *corev1.Node) bool {
	_, simulated := node.Annotations[model.AnnotationSimulatedGPUs]
	return simulated || node.Status.NodeInfo.OSImage != "" && !runsBottlerocket(node)
}
