package deviceplugin

import (
	"regexp"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/model"
)

const (
	// nvidiaGPU is both the resource that the plugin advertises and the customary taint of GPU nodes.
	nvidiaGPU          = "nvidia.com/gpu"
	labelManufacturer  = awsv1.LabelGPUManufacturer
	manufacturerNVIDIA = "nvidia"
)

// nvidiaFamily matches EC2's G and P series. An "a" after the generation, as in g4ad, means AMD.
var nvidiaFamily = regexp.MustCompile(`^(cg|g|gr|p|u-p)[0-9]+([b-z-][a-z0-9-]*)?\.`)

// IsNVIDIA reports whether a type has NVIDIA GPUs.
func IsNVIDIA(t *model.InstanceType) bool {
	return t.Labels[labelManufacturer] == manufacturerNVIDIA || t.Capacity[nvidiaGPU] > 0 || t.Capacity[nvidiaGPU+".shared"] > 0
}

// NamedLikeNVIDIA judges by its name an EC2 type that is too old or too new for the catalog.
func NamedLikeNVIDIA(name string) bool { return nvidiaFamily.MatchString(name) }
