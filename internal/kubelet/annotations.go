package kubelet

import (
	"errors"
	"hash/crc32"
	"math"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Node is simulated if it has this annotation with this value. They are KWOK's, which plays the part elsewhere.
const (
	FakeNodeAnnotation = "kwok.x-k8s.io/node"
	FakeNodeValue      = "fake"
)

// Annotations that steer the simulation. Durations are in Go's syntax, and may run up to a second over.
const (
	// ReadyDelayAnnotation keeps a Node NotReady for a duration after its creation, or a Pod Pending for one after
	// its binding.
	ReadyDelayAnnotation = "sandbox.tenon.sh/ready-delay"
	// NotReadyAnnotation keeps a Node or a Pod from being Ready for as long as it is present, whatever its value.
	NotReadyAnnotation = "sandbox.tenon.sh/not-ready"
	// StopDelayAnnotation is how long a deleted Pod takes to stop, if its grace period allows.
	StopDelayAnnotation = "sandbox.tenon.sh/stop-delay"
	// RemovesTaintAnnotation makes a Pod an agent: when it starts it removes from its Node, once, the taints with
	// these comma-separated keys.
	RemovesTaintAnnotation = "sandbox.tenon.sh/removes-taint"
)

func simulated(node *corev1.Node) bool { return node.Annotations[FakeNodeAnnotation] == FakeNodeValue }

// remaining returns what is left of the delay that an annotation asks for, counted from a timestamp.
func (k *kubelet) remaining(object metav1.Object, annotation string, from time.Time) time.Duration {
	text, ok := object.GetAnnotations()[annotation]
	if !ok {
		return 0
	}
	delay, err := delayOf(object, text)
	if err != nil {
		k.log.Warn("ignoring an annotation that is not a duration such as 30s, or a range such as 5s-30s",
			"object", object.GetName(), "annotation", annotation, "value", text)
	}
	if delay <= 0 {
		return 0
	}
	// Timestamps are cut to the second, and a delay must never come out short.
	return max(0, time.Until(from.Add(time.Second).Add(delay)))
}

// delayOf reads a duration, or a range from which each object gets one of its own.
func delayOf(object metav1.Object, text string) (time.Duration, error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange || from == "" {
		return time.ParseDuration(text)
	}
	least, fromErr := time.ParseDuration(from)
	most, toErr := time.ParseDuration(to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return 0, err
	}
	share := float64(crc32.ChecksumIEEE([]byte(object.GetUID()))) / math.MaxUint32
	return least + time.Duration(share*float64(most-least)), nil
}
