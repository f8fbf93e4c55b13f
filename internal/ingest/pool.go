package ingest

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/overlay"
	"tenon.sh/tenon/internal/taint"
)

// unknownHostname stands for the hostname of a node that does not exist yet.
// It is no valid label value, so no selector names it.
const unknownHostname = "(new node)"

// Launches reports whether a pool may launch nodes: for pods or, if it is static, for its replicas.
func (f Features) Launches(pool *karpv1.NodePool) bool {
	return pool.DeletionTimestamp == nil && (pool.Spec.Replicas == nil || f.StaticPools)
}

// ApplyOverlays changes the types of pools that were just converted. It returns why each overlay that has no effect was rejected.
func ApplyOverlays(extras Extras, pools []*model.Pool) (overlay.Set, map[string]overlay.Rejection) {
	set, rejected := overlay.Evaluate(All[*karpv1alpha1.NodeOverlay](extras), pools)
	for _, pool := range pools {
		pool.InstanceTypes = set.Apply(pool.InstanceTypes, pool.Labels)
	}
	return set, rejected
}

// AddPool files a converted pool as static or not.
func AddPool(snapshot *model.Snapshot, stored *karpv1.NodePool, pool *model.Pool) {
	if stored.Spec.Replicas != nil {
		snapshot.Static = append(snapshot.Static, pool)
	} else {
		snapshot.Pools = append(snapshot.Pools, pool)
	}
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
		Replicas:      int(ptr.Deref(pool.Spec.Replicas, 0)),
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
	return model.CanonicalLabels(labels)
}
