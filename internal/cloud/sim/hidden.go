package sim

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"tenon.sh/tenon/internal/model"
)

// hiddenMemory is the value of AnnotationHiddenEviction.
type hiddenMemory struct {
	bytes   int64
	percent float64
}

func parseHiddenMemory(text string) (hiddenMemory, error) {
	if number, ok := strings.CutSuffix(text, "%"); ok {
		if percent, err := strconv.ParseFloat(number, 64); err == nil && percent >= 0 && percent < 100 {
			return hiddenMemory{percent: percent}, nil
		}
	} else if quantity, err := resource.ParseQuantity(text); err == nil && quantity.Sign() >= 0 {
		return hiddenMemory{bytes: quantity.Value()}, nil
	}
	return hiddenMemory{}, fmt.Errorf("%q is not an amount such as 500Mi, or a percentage below 100 such as 5%%", text)
}

func (h hiddenMemory) takeFrom(node *corev1.Node) {
	if hidden := h.bytes + int64(h.percent/100*float64(node.Status.Capacity.Memory().Value())); hidden > 0 {
		// A mebibyte stays, since an allocatable of zero reads as one that is yet to be reported.
		left := max(1<<20, node.Status.Allocatable.Memory().Value()-hidden)
		node.Status.Allocatable[corev1.ResourceMemory] = *model.Quantity(corev1.ResourceMemory, left)
	}
}
