package supply

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// advice says how a node fell short, and what in the class would have predicted it.
func advice(s sample, t *model.InstanceType) string {
	var findings, fixes []string
	for _, name := range learnable() {
		short := s.shortfall(t, name)
		if short == 0 {
			continue
		}
		amount := model.Quantity(name, short).String()
		fix := fmt.Sprintf("add %s to systemReserved.%s", amount, name)
		if name == corev1.ResourcePods {
			fix = fmt.Sprintf("set maxPods to %d", s.Allocatable[name])
		} else if name != corev1.ResourceCPU {
			const mebibyte = 1 << 20
			signal := "nodefs.available"
			if name == corev1.ResourceMemory {
				signal = "memory.available"
			}
			amount = fmt.Sprintf("%dMi", (short+mebibyte-1)/mebibyte)
			fix = fmt.Sprintf("raise evictionHard[%s] or systemReserved.%s by %s", signal, name, amount)
		}
		findings, fixes = append(findings, fmt.Sprintf("%s less %s", amount, name)), append(fixes, fix)
	}
	return fmt.Sprintf("Node %s (%s) has %s allocatable than predicted, and plans now allow for that. To say what the image does, in spec.kubelet %s",
		s.Node, t.Name, strings.Join(findings, " and "), strings.Join(fixes, ", and "))
}
