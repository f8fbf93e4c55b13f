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
		if short := s.shortfall(t, name); short > 0 {
			amount, fix := remedy(name, short, s.Allocatable[name])
			findings = append(findings, fmt.Sprintf("%s less %s", amount, name))
			fixes = append(fixes, fix)
		}
	}
	return fmt.Sprintf("Node %s (%s) has %s allocatable than predicted, and plans now allow for that. To say what the image does, in spec.kubelet %s",
		s.Node, t.Name, strings.Join(findings, " and "), strings.Join(fixes, ", and "))
}

// remedy spells one resource's shortfall, and the setting that would account for it.
func remedy(name corev1.ResourceName, short, allocatable int64) (amount, fix string) {
	amount = model.Quantity(name, short).String()
	signal := "nodefs.available"
	switch name {
	case corev1.ResourcePods:
		return amount, fmt.Sprintf("set maxPods to %d", allocatable)
	case corev1.ResourceCPU:
		return amount, fmt.Sprintf("add %s to systemReserved.%s", amount, name)
	case corev1.ResourceMemory:
		signal = "memory.available"
	}
	const mebibyte = 1 << 20
	amount = fmt.Sprintf("%dMi", (short+mebibyte-1)/mebibyte)
	return amount, fmt.Sprintf("raise evictionHard[%s] or systemReserved.%s by %s", signal, name, amount)
}
