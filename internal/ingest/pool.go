package ingest

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// unknownHostname stands for the hostname of a node that does not exist yet.
// It is no valid label value, so no selector names it.
const unknownHostname = "(new node)"

// Launches reports whether a pool is of the kind that launches nodes for pods.
func Launches(pool *karpv1.NodePool) bool {
	return pool.DeletionTimestamp == nil && pool.Spec.Replicas == nil
}

// Pool converts a pool, given what its node class can launch.
func Pool(pool *karpv1.NodePool, types []*model.InstanceType) *model.Pool {
	spec := &pool.Spec.Template.Spec
	// What the pool declares wins, so a startup taint stays one.
	declared := taint.Declared{Taints: spec.Taints, StartupTaints: spec.StartupTaints}
	fromUserData := declared.OfKind(model.ClassTaints(types), taint.KindUndeclared)
	return &model.Pool{
		Name:          pool.Name,
		Weight:        int(ptr.Deref(pool.Spec.Weight, 0)),
		Labels:        onceInitialized(ClaimLabels(pool, nil)),
		Requirements:  model.RequirementsOf(spec.Requirements),
		Taints:        append(slices.Clip(spec.Taints), fromUserData...),
		StartupTaints: spec.StartupTaints,
		Limits:        model.ResourcesOf(pool.Spec.Limits),
		InstanceTypes: types,
	}
}

// ClaimLabels returns the labels that a claim of the pool starts with, given the values chosen for its custom ones.
func ClaimLabels(pool *karpv1.NodePool, custom map[string]string) map[string]string {
	class := pool.Spec.Template.Spec.NodeClassRef
	labels := map[string]string{}
	maps.Copy(labels, custom)
	maps.Copy(labels, pool.Spec.Template.Metadata.Labels)
	labels[karpv1.LabelNodePool] = pool.Name
	labels[class.LabelKey()] = class.Name
	return labels
}

// onceInitialized merges labels, later ones winning, over those that any node
// has by the time that pods run on it.
func onceInitialized(layers ...map[string]string) map[string]string {
	labels := map[string]string{corev1.LabelHostname: unknownHostname, karpv1.LabelRegistered: "true", karpv1.LabelInitialized: "true"}
	for _, layer := range layers {
		maps.Copy(labels, layer)
	}
	return canonical(labels)
}

// canonical returns labels in which an old spelling also answers under the present one.
func canonical(labels map[string]string) map[string]string {
	for alias, key := range model.LabelAliases() {
		value, aliased := labels[alias]
		if _, present := labels[key]; aliased && !present {
			labels = maps.Clone(labels)
			labels[key] = value
		}
	}
	return labels
}
