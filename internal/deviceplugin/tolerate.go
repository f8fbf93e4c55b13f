package deviceplugin

import (
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tenon.sh/tenon/internal/taint"
)

// AnnotationAddedTolerations holds, as a JSON list, the tolerations that Tenon has added to a DaemonSet.
const AnnotationAddedTolerations = "tenon.sh/added-tolerations"

// AddedTolerations reads a DaemonSet's record. Where it fails, Tolerate takes every toleration for the owner's.
func AddedTolerations(set *appsv1.DaemonSet) ([]corev1.Toleration, error) {
	text, ok := set.Annotations[AnnotationAddedTolerations]
	if !ok {
		return nil, nil
	}
	var added []corev1.Toleration
	if err := json.Unmarshal([]byte(text), &added); err != nil {
		return nil, fmt.Errorf("the annotation %s is not a JSON list of tolerations; remove it, and any toleration that is not needed: %w", AnnotationAddedTolerations, err)
	}
	return added, nil
}

// Tolerate returns one of the installed plugins with the tolerations that the needs call for, or nil if it has just
// those. Tolerations that stay keep their places.
func Tolerate(set Installed, all []Installed, needs []Need) *appsv1.DaemonSet {
	var inUse, required []corev1.Taint
	for _, need := range needs {
		if !need.selectedBy(set.Nodes) {
			continue
		}
		inUse = append(inUse, need.Taints...)
		inUse = append(inUse, need.undeclared...)
		// Plugins that their owner has set apart by tolerations must not come to share nodes.
		if !need.unsure && (need.meantFor(set) || !slices.ContainsFunc(all, need.meantFor)) {
			required = append(required, need.Taints...)
		}
	}

	var tolerations, added []corev1.Toleration
	ours := addedAt(set.DaemonSet)
	for i, toleration := range set.Spec.Template.Spec.Tolerations {
		if ours[i] {
			if !toleratesAny(toleration, inUse) {
				continue
			}
			added = append(added, toleration)
		}
		tolerations = append(tolerations, toleration)
	}
	missing := slices.DeleteFunc(required, func(t corev1.Taint) bool { return taint.Tolerated(tolerations, t) })
	for _, toleration := range Tolerations([]Group{{Taints: missing}}) {
		if toleratesAny(toleration, missing) {
			tolerations, added = append(tolerations, toleration), append(added, toleration)
		}
	}

	if recorded, _ := AddedTolerations(set.DaemonSet); len(recorded) == len(added) && slices.Equal(set.Spec.Template.Spec.Tolerations, tolerations) {
		return nil
	}
	changed := set.DeepCopy()
	changed.Spec.Template.Spec.Tolerations = tolerations
	delete(changed.Annotations, AnnotationAddedTolerations)
	if len(added) > 0 {
		record, _ := json.Marshal(added) // tolerations are strings and numbers
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, AnnotationAddedTolerations, string(record))
	}
	return changed
}

// meantFor reports whether a plugin reaches the need's nodes as its owner wrote it.
func (n Need) meantFor(set Installed) bool {
	var owners []corev1.Toleration
	for i, ours := range addedAt(set.DaemonSet) {
		if !ours {
			owners = append(owners, set.Spec.Template.Spec.Tolerations[i])
		}
	}
	return n.selectedBy(set.Nodes) && len(untolerated(owners, n.lasting)) == 0
}

// addedAt marks the tolerations that Tenon added. Of two equal ones, the first is the owner's.
func addedAt(set *appsv1.DaemonSet) []bool {
	recorded, _ := AddedTolerations(set)
	tolerations := set.Spec.Template.Spec.Tolerations
	ours := make([]bool, len(tolerations))
	for i, toleration := range slices.Backward(tolerations) {
		if at := slices.Index(recorded, toleration); at >= 0 {
			ours[i], recorded = true, slices.Delete(recorded, at, at+1)
		}
	}
	return ours
}

func toleratesAny(toleration corev1.Toleration, taints []corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(t corev1.Taint) bool { return taint.Tolerated([]corev1.Toleration{toleration}, t) })
}
