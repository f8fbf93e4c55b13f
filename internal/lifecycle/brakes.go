package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// Annotations on the Namespace kube-system, which every cluster has, that override the flags without a restart.
const (
	AnnotationDisruptionMode     = "tenon.sh/disruption"
	AnnotationEvictionsPerMinute = "tenon.sh/max-evictions-per-minute"
)

// Mode is which nodes may be removed by choice. It is a flag's value; the zero value acts as ModeAll.
type Mode string

// The modes.
const (
	ModeOff   Mode = "off"
	ModeEmpty Mode = "empty"
	ModeAll   Mode = "all"
)

func (m *Mode) String() string { return string(cmp.Or(*m, ModeAll)) }

// Type implements pflag.Value.
func (*Mode) Type() string { return "mode" }

// Set implements pflag.Value. Text that names no mode leaves ModeOff.
func (m *Mode) Set(text string) error {
	switch mode := Mode(text); mode {
	case ModeOff, ModeEmpty, ModeAll:
		*m = mode
		return nil
	default:
		*m = ModeOff
		return errors.New("write off, empty or all")
	}
}

// Brakes are the operator's bounds on all voluntary disruption.
type Brakes struct {
	Mode Mode
	// EvictionsPerMinute of zero sets no bound.
	EvictionsPerMinute int
}

// With applies the annotations. One that cannot be read turns disruption off, since somebody meant to hold it back.
func (b Brakes) With(annotations map[string]string) (Brakes, error) {
	if text, ok := annotations[AnnotationDisruptionMode]; ok {
		if err := b.Mode.Set(text); err != nil {
			return b, fmt.Errorf("annotation %s is %q, so disruption is off; %w", AnnotationDisruptionMode, text, err)
		}
	}
	if text, ok := annotations[AnnotationEvictionsPerMinute]; ok {
		count, err := strconv.ParseUint(text, 10, 24)
		if err != nil {
			b.Mode = ModeOff
			return b, fmt.Errorf("annotation %s is %q, so disruption is off; write a whole number, or 0 for no bound", AnnotationEvictionsPerMinute, text)
		}
		b.EvictionsPerMinute = int(count)
	}
	return b, nil
}

// Outage says why disruption pauses if at least three nodes, and over a fifth of them, have ceased to be Ready.
func Outage(nodes []*corev1.Node) string {
	all, down := 0, 0
	for _, node := range nodes {
		uninitialized := node.Labels[karpv1.LabelNodePool] != "" && node.Labels[karpv1.LabelInitialized] != "true"
		neverReported := node.Labels[karpv1.LabelRegistered] == "" && len(node.Status.Conditions) == 0
		if uninitialized || neverReported || node.DeletionTimestamp != nil {
			continue
		}
		all++
		if !NodeIsReady(node) {
			down++
		}
	}
	if down >= 3 && down*5 > all {
		return "disruption is paused while over a fifth of the cluster's nodes are not Ready"
	}
	return ""
}
