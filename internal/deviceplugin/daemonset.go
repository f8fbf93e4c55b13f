package deviceplugin

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DefaultImage is the release of the plugin that runs unless another is named.
const DefaultImage = "nvcr.io/nvidia/k8s-device-plugin:v0.20.0"

// DaemonSet returns the plugin for the groups' nodes; with no groups it runs
// nowhere. Its names and selector are those of NVIDIA's static manifest and of
// eksctl, so that it replaces theirs in place instead of running beside it.
func DaemonSet(groups []Group, image string) *appsv1.DaemonSet {
	const volume, sockets = "device-plugin", "/var/lib/kubelet/device-plugins"
	podLabels := func() map[string]string { return map[string]string{"name": "nvidia-device-plugin-ds"} }
	return &appsv1.DaemonSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: "DaemonSet"},
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "nvidia-device-plugin-daemonset"},
		Spec: appsv1.DaemonSetSpec{
			Selector:       &metav1.LabelSelector{MatchLabels: podLabels()},
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.RollingUpdateDaemonSetStrategyType},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: podLabels()},
				Spec: corev1.PodSpec{
					PriorityClassName: "system-node-critical",
					Tolerations:       Tolerations(groups),
					Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
						RequiredDuringSchedulingIgnoredDuringExecution: nodeSelector(groups),
					}},
					Containers: []corev1.Container{{
						Name:  "nvidia-device-plugin-ctr",
						Image: image,
						SecurityContext: &corev1.SecurityContext{
							AllowPrivilegeEscalation: new(false),
							Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
						},
						VolumeMounts: []corev1.VolumeMount{{Name: volume, MountPath: sockets}},
					}},
					Volumes: []corev1.Volume{{
						Name:         volume,
						VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: sockets}},
					}},
				},
			},
		},
	}
}
