// Package event publishes Kubernetes events without repeating itself.
package event

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Component is the source of every event. It is Karpenter's, so that alerts on events keep working.
const Component = "karpenter"

// defaultQuiet is how long a repeat is suppressed unless the event says otherwise.
const defaultQuiet = 2 * time.Minute

// Event is one thing to tell about an object.
type Event struct {
	Warning bool
	Reason  string
	Message string
	// Quiet is how long the same event on the same object is suppressed. Zero means two minutes.
	Quiet time.Duration
}

// Recorder publishes events. It is safe for concurrent use.
type Recorder struct {
	// Tap, if set before first use, sees each event that is published.
	Tap func(client.Object, Event)

	sink   record.EventRecorder
	recent *cache.Expiring
}

// NewRecorder returns a Recorder that writes to sink.
func NewRecorder(sink record.EventRecorder, clock clock.Clock) *Recorder {
	return &Recorder{sink: sink, recent: cache.NewExpiringWithClock(clock)}
}

// Publish records the event on the object, unless it did so a moment ago.
func (r *Recorder) Publish(object client.Object, event Event) {
	key := [...]string{string(object.GetUID()), object.GetNamespace(), object.GetName(), event.Reason, event.Message}
	if _, repeated := r.recent.Get(key); repeated {
		return
	}
	if event.Quiet == 0 {
		event.Quiet = defaultQuiet
	}
	r.recent.Set(key, nil, event.Quiet)

	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	r.sink.Event(object, kind, event.Reason, event.Message)
	if r.Tap != nil {
		r.Tap(object, event)
	}
}
