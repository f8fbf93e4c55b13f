package deviceplugin

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const pluginProgram = "nvidia-device-plugin"

// IsPlugin reports whether a pod runs NVIDIA's device plugin, however it was installed.
func IsPlugin(spec *corev1.PodSpec) bool { return slices.ContainsFunc(spec.Containers, runsPlugin) }

func runsPlugin(c corev1.Container) bool {
	if c.Name == pluginProgram || c.Name == pluginProgram+"-ctr" {
		return true
	}
	// The plugin's image also holds GPU feature discovery and the MPS daemon, so a command outranks the image.
	if len(c.Command) > 0 {
		return path.Base(c.Command[0]) == pluginProgram
	}
	untagged, _, _ := strings.Cut(c.Image, "@")
	registry, name := path.Split(untagged)
	name, _, _ = strings.Cut(name, ":")
	if name == "k8s-device-plugin" {
		// AMD gives its plugin's image the same name.
		return !strings.Contains(registry, "rocm/") && !strings.Contains(c.Name, "amd")
	}
	return slices.Contains([]string{pluginProgram, "nvidia-k8s-device-plugin", "nvidia-gpu-device-plugin"}, name)
}
