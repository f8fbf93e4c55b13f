package eksctl

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/model"
)

// selectTypes returns the catalog's types that an instanceSelector matches. As
// in eksctl, figures are exact, and a selector that says nothing of GPUs admits them.
func selectTypes(selector value, catalog []*model.InstanceType) []*model.InstanceType {
	selector.only("vCPUs", "memory", "gpus", "neuron_devices", "cpuArchitecture", "allow", "deny")
	wanted := map[string]int64{}
	if cpus := selector.get("vCPUs").count(); cpus > 0 {
		wanted[awsv1.LabelCPU] = cpus
	}
	if memory := selector.get("memory"); memory.present() && memory.raw != "" {
		wanted[awsv1.LabelMemory] = mebibytes(memory)
	}
	refusesGPUs := false
	if gpus := selector.get("gpus"); gpus.present() {
		wanted[awsv1.LabelGPUCount], refusesGPUs = gpus.count(), gpus.count() == 0
	}
	neurons := selector.get("neuron_devices").count()
	arch := architecture(selector.get("cpuArchitecture"))
	allow, deny := pattern(selector.get("allow")), pattern(selector.get("deny"))

	return slices.DeleteFunc(slices.Clone(catalog), func(t *model.InstanceType) bool {
		for label, figure := range wanted {
			// A type without the label has none of the thing.
			if has, _ := strconv.ParseInt(t.Labels[label], 10, 64); has != figure {
				return true
			}
		}
		// A slice of a GPU is counted as none.
		return refusesGPUs && deviceplugin.IsNVIDIA(t) ||
			t.Labels[corev1.LabelArchStable] != arch ||
			neurons > 0 && t.Capacity[awsv1.ResourceNeuron] != neurons ||
			allow != nil && !allow.MatchString(t.Name) ||
			deny != nil && deny.MatchString(t.Name)
	})
}

var memorySize = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?(?:([mgt])(?:i?b?))?$`)

// mebibytes reads a size whose unit is GiB unless it names another. All units are binary.
func mebibytes(field value) int64 {
	parts := memorySize.FindStringSubmatch(strings.ToLower(fmt.Sprint(field.raw)))
	if parts == nil {
		field.refuse("not a size; write one such as 16 or 16GiB")
		return 0
	}
	amount, _ := strconv.ParseFloat(parts[1], 64)
	unit := map[string]float64{"m": 1, "": 1 << 10, "g": 1 << 10, "t": 1 << 20}[parts[2]]
	return int64(math.Round(amount * unit))
}

func architecture(field value) string {
	switch name := field.text(); name {
	case "", "x86_64", "amd64":
		return "amd64"
	case "arm64":
		return name
	default:
		field.refuse("%q is not known; write x86_64 or arm64", name)
		return ""
	}
}

// pattern returns nil where there is none.
func pattern(field value) *regexp.Regexp {
	if field.text() == "" {
		return nil
	}
	compiled, err := regexp.Compile(field.text())
	if err != nil {
		field.refuse("%q is not a regular expression; write one such as ^g5", field.text())
	}
	return compiled
}
