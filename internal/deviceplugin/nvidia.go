package deviceplugin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

const (
	// keyGPUTaint is that of the customary taint of GPU nodes.
	keyGPUTaint        = "nvidia.com/gpu"
	manufacturerNVIDIA = "nvidia"
)

// nvidiaFamily matches EC2's G and P series. An "a" after the generation, as in g4ad, means AMD.
var nvidiaFamily = regexp.MustCompile(`^(cg|g|gr|p|u-p)[0-9]+([b-z-][a-z0-9-]*)?\.`)

// IsNVIDIA reports whether a type has NVIDIA GPUs.
func IsNVIDIA(t *model.InstanceType) bool {
	return t.Labels[awsv1.LabelGPUManufacturer] == manufacturerNVIDIA || CountsGPUs(t.Capacity)
}

// NamedLikeNVIDIA judges by its name an EC2 type that is too old or too new for the catalog.
func NamedLikeNVIDIA(name string) bool { return nvidiaFamily.MatchString(name) }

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

// CountsGPUs reports whether the resources include any that NVIDIA's plugin advertises.
func CountsGPUs(resources model.Resources) bool {
	return resources[model.ResourceNVIDIAGPU] > 0 || resources[model.ResourceNVIDIASharedGPU] > 0
}

// ClaimHasGPUs reports whether a claim asks for NVIDIA GPUs, or was given some.
func ClaimHasGPUs(claim *karpv1.NodeClaim) bool {
	return CountsGPUs(model.ResourcesOf(claim.Spec.Resources.Requests)) ||
		IsNVIDIA(&model.InstanceType{Labels: claim.Labels, Capacity: model.ResourcesOf(claim.Status.Capacity)})
}

// NodeHasGPUs reports whether a Node is labelled as having NVIDIA GPUs, or has ever advertised any.
func NodeHasGPUs(node *corev1.Node) bool {
	return IsNVIDIA(&model.InstanceType{Labels: node.Labels, Capacity: model.ResourcesOf(node.Status.Capacity)})
}
