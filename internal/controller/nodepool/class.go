package nodepool

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
)

const reasonClassUnknown = "NodeClassReadinessUnknown"

// nodeClass is what node classes of every kind have in common.
type nodeClass struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Status   struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// readClass returns the class, or nil if it does not exist.
func (r *Reconciler) readClass(ctx context.Context, ref karpv1.NodeClassReference) (*nodeClass, error) {
	var kind schema.GroupVersionKind
	for _, served := range r.Provider.NodeClassKinds() {
		if served.GroupKind() == ref.GroupKind() {
			kind = served
		}
	}
	object, err := r.newClass(kind)
	if err != nil {
		return nil, err
	}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: ref.Name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	class := &nodeClass{}
	return class, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, class)
}

func (r *Reconciler) newClass(kind schema.GroupVersionKind) (client.Object, error) {
	object, err := r.Client.Scheme().New(kind)
	if err != nil {
		return nil, fmt.Errorf("node class kind %s: %w", kind, err)
	}
	return object.(client.Object), nil
}

// readiness returns a pool's NodeClassReady condition. The class may be nil.
func (c *nodeClass) readiness(ref karpv1.NodeClassReference) metav1.Condition {
	notReady := func(reason, format string) metav1.Condition {
		return lifecycle.False(karpv1.ConditionNodeClassReady, reason, fmt.Sprintf(format, ref.Kind, ref.Name))
	}
	if c == nil {
		return notReady("NodeClassNotFound", "%s %s does not exist; create it or correct nodeClassRef")
	}
	switch ready := meta.FindStatusCondition(c.Status.Conditions, karpv1.ConditionReady); {
	case c.Metadata.DeletionTimestamp != nil:
		return notReady("NodeClassTerminating", "%s %s is being deleted")
	// A condition that a CRD supplies as a default has no generation.
	case ready == nil, ready.Status == metav1.ConditionUnknown, ready.ObservedGeneration != 0 && ready.ObservedGeneration != c.Metadata.Generation:
		return notReady(reasonClassUnknown, "%s %s has not been checked yet")
	case ready.Status == metav1.ConditionFalse:
		return lifecycle.False(karpv1.ConditionNodeClassReady, ready.Reason, ready.Message)
	default:
		return lifecycle.True(karpv1.ConditionNodeClassReady)
	}
}
