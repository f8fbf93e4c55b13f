package lifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/model"
)

// PinnedVolumeClaims names the PersistentVolumeClaims of pods that a drain
// leaves on the node. Their volumes cannot detach, so they are not waited for.
func PinnedVolumeClaims(pods []corev1.Pod, now time.Time) []types.NamespacedName {
	var claims []types.NamespacedName
	for i := range pods {
		pod := &pods[i]
		if podFinished(pod) || !podStays(pod) && !podStuck(pod, now) {
			continue
		}
		for _, name := range model.ClaimsOf(pod.Name, pod.Spec.Volumes) {
			claims = append(claims, types.NamespacedName{Namespace: pod.Namespace, Name: name})
		}
	}
	return claims
}

// AwaitedVolumes names the PersistentVolumes that must detach before the instance ends.
func AwaitedVolumes(attachments []storagev1.VolumeAttachment, pinnedVolumes sets.Set[string]) []string {
	var volumes []string
	for i := range attachments {
		if name := attachments[i].Spec.Source.PersistentVolumeName; name != nil && !pinnedVolumes.Has(*name) {
			volumes = append(volumes, *name)
		}
	}
	slices.Sort(volumes)
	return volumes
}
