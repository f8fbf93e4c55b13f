package resolve

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/catalog"
)

// ErrUnsupportedAlias means that AWS publishes no such images for the cluster's version.
var ErrUnsupportedAlias = errors.New("the alias has no images for this version of Kubernetes")

// A variant is a build of an image for some kind of hardware.
type variant string

const standard, nvidia, neuron variant = "standard", "nvidia", "neuron"

type requirements = []corev1.NodeSelectorRequirement

func in(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// requirements give AMD's and Habana's GPUs the standard image, as NVIDIA's driver is of no use to them.
func (v variant) requirements() requirements {
	switch v {
	case nvidia:
		return requirements{in(awsv1.LabelGPUManufacturer, "nvidia")}
	case neuron:
		return requirements{{Key: awsv1.LabelAcceleratorCount, Operator: corev1.NodeSelectorOpExists}}
	default:
		return requirements{
			{Key: awsv1.LabelAcceleratorCount, Operator: corev1.NodeSelectorOpDoesNotExist},
			{Key: awsv1.LabelGPUManufacturer, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"nvidia"}},
		}
	}
}

// publication is an SSM parameter that names an image, and the types that the image is for: those that meet any one set.
type publication struct {
	parameter string
	suits     []requirements
}

func published(middle string, variants ...variant) publication {
	p := publication{parameter: "/aws/service/" + middle + "/image_id"}
	for _, v := range variants {
		p.suits = append(p.suits, v.requirements())
	}
	return p
}

// publications lists an alias's images for a Kubernetes version such as 1.34.
func publications(family awsv1.AMIFamily, release, kubernetes string) ([]publication, error) {
	cluster, err := version.ParseGeneric(kubernetes)
	if err != nil {
		return nil, fmt.Errorf("the cluster's version: %w", err)
	}
	eks := func(directory, stem string, variants ...variant) publication {
		name := "recommended"
		if release != "latest" {
			name = stem + "-" + kubernetes + "-" + release
		}
		return published("eks/optimized-ami/"+kubernetes+"/"+directory+"/"+name, variants...)
	}
	al2023 := func(arch string, v variant) publication {
		return eks("amazon-linux-2023/"+arch+"/"+string(v), "amazon-eks-node-al2023-"+arch+"-"+string(v), v)
	}
	bottlerocket := func(flavour, arch string, variants ...variant) publication {
		return published("bottlerocket/aws-k8s-"+kubernetes+flavour+"/"+arch+"/"+strings.TrimPrefix(release, "v"), variants...)
	}
	switch {
	case family == awsv1.AMIFamilyAL2 && cluster.AtLeast(version.MajorMinor(1, 33)):
		return nil, fmt.Errorf("%w: AL2 ends at 1.32, and this is %s; use al2023", ErrUnsupportedAlias, kubernetes)
	case family == awsv1.AMIFamilyWindows2025 && cluster.LessThan(version.MajorMinor(1, 35)):
		return nil, fmt.Errorf("%w: Windows 2025 begins at 1.35, and this is %s; use windows2022", ErrUnsupportedAlias, kubernetes)
	case family == awsv1.AMIFamilyAL2023:
		return []publication{al2023("x86_64", standard), al2023("x86_64", nvidia), al2023("x86_64", neuron), al2023("arm64", standard), al2023("arm64", nvidia)}, nil
	case family == awsv1.AMIFamilyAL2:
		return []publication{
			eks("amazon-linux-2", "amazon-eks-node", standard), eks("amazon-linux-2-arm64", "amazon-eks-arm64-node", standard),
			eks("amazon-linux-2-gpu", "amazon-eks-gpu-node", nvidia, neuron),
		}, nil
	case family == awsv1.AMIFamilyBottlerocket:
		return []publication{
			bottlerocket("", "x86_64", standard, neuron), bottlerocket("", "arm64", standard),
			bottlerocket("-nvidia", "x86_64", nvidia), bottlerocket("-nvidia", "arm64", nvidia),
		}, nil
	default:
		windows := published("ami-windows-latest/Windows_Server-" + strings.TrimPrefix(string(family), "Windows") + "-English-Core-EKS_Optimized-" + kubernetes)
		windows.suits = []requirements{{in(corev1.LabelOSStable, string(corev1.Windows)), in(corev1.LabelWindowsBuild, catalog.WindowsBuild(family))}}
		return []publication{windows}, nil
	}
}
