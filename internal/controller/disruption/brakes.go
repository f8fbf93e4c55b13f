package disruption

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// holds say why empty nodes, and nodes in use, may not go just now. Each is "" if they may.
type holds struct {
	lifecycle.Brakes
	empty, used string
}

func (r *Reconciler) holdsOn(ctx context.Context, nodes []*corev1.Node) (holds, error) {
	var system corev1.Namespace
	if err := r.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); client.IgnoreNotFound(err) != nil {
		return holds{}, fmt.Errorf("reading Namespace %s: %w", metav1.NamespaceSystem, err)
	}
	brakes, err := r.Policy.Brakes.With(system.Annotations)
	if err != nil {
		r.Recorder.Publish(&system, event.Event{Warning: true, Reason: "DisruptionBlocked", Quiet: budgetQuiet, Message: err.Error()})
	}
	h := holds{Brakes: brakes, empty: lifecycle.Outage(nodes)}
	switch switched := "disruption is set to " + brakes.Mode.String(); brakes.Mode {
	case lifecycle.ModeOff:
		h.empty = switched
	case lifecycle.ModeEmpty:
		h.used = switched
	case lifecycle.ModeAll:
	}
	h.used = cmp.Or(h.used, h.empty)
	return h, nil
}
