package taint

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// DefaultGrace is how long after registration planning looks through an undeclared taint.
const DefaultGrace = 5 * time.Minute

// verdictPatience is how long past the grace planning waits for the verdict on a
// suspect node. The pool's back-off is stored first, so no launch gets ahead of it.
const verdictPatience = 30 * time.Second

// Policy is the operator's word on taints that no pool declares.
type Policy struct {
	// StartupPrefixes are beginnings of keys that mark a startup taint.
	StartupPrefixes []string
	// Grace is how long after registration planning looks through any other.
	Grace time.Duration
}

// For returns the taints that a claim asks for, with the operator's prefixes.
func (p Policy) For(claim *karpv1.NodeClaim) Declared {
	declared := DeclaredBy(claim)
	declared.startupPrefixes = p.StartupPrefixes
	return declared
}

// InGrace reports whether planning still looks through the strays on a claim's node.
func (p Policy) InGrace(claim *karpv1.NodeClaim, now time.Time) bool {
	registered := meta.FindStatusCondition(claim.Status.Conditions, karpv1.ConditionRegistered)
	if registered == nil || registered.Status != metav1.ConditionTrue {
		return true // The Node's registration is stored a moment before the claim's.
	}
	end := registered.LastTransitionTime.Add(p.Grace)
	if stuck := meta.FindStatusCondition(claim.Status.Conditions, model.ConditionStuck); stuck != nil {
		return stuck.Status == metav1.ConditionUnknown && now.Before(end.Add(verdictPatience))
	}
	return now.Before(end)
}

// isStray reports whether only the grace excuses a taint: it is unknown, or a
// startup taint that the pool does not list and that came after initialization.
func (d Declared) isStray(stage model.Stage, t corev1.Taint) bool {
	kind := d.KindOf(t)
	return kind == KindUndeclared || kind == KindStartup && stage == model.Initialized && !Has(d.StartupTaints, t)
}

// WithoutStrays returns a node's taints as planning sees them during the grace.
func (d Declared) WithoutStrays(stage model.Stage, onNode []corev1.Taint) []corev1.Taint {
	return without(onNode, func(t corev1.Taint) bool { return d.isStray(stage, t) })
}

// Strays returns the taints that will keep pods off a node once its grace is over.
func (d Declared) Strays(stage model.Stage, onNode []corev1.Taint) []corev1.Taint {
	return without(onNode, func(t corev1.Taint) bool {
		return !d.isStray(stage, t) || t.Effect == corev1.TaintEffectPreferNoSchedule
	})
}

// Closing returns the taints that shut a node for planning at once, though its pool did not ask for that.
func (d Declared) Closing(stage model.Stage, onNode []corev1.Taint) []corev1.Taint {
	return without(d.ForPlanning(stage, d.WithoutStrays(stage, onNode)), func(t corev1.Taint) bool {
		kind := d.KindOf(t)
		return kind == KindPool || kind == KindDisrupted || t.Effect == corev1.TaintEffectPreferNoSchedule
	})
}

// Undeclared returns the taints that the node's pool would do well to list under startupTaints.
func (d Declared) Undeclared(onNode []corev1.Taint) []corev1.Taint {
	return without(onNode, func(t corev1.Taint) bool {
		kind := d.KindOf(t)
		return kind != KindUndeclared && kind != KindStartup || Has(d.StartupTaints, t) || d.hasStartupPrefix(t.Key) ||
			strings.HasPrefix(t.Key, prefixKubernetes)
	})
}

func (d Declared) isStartup(key string) bool {
	return slices.ContainsFunc(d.StartupTaints, func(t corev1.Taint) bool { return t.Key == key }) ||
		d.hasStartupPrefix(key) || isKnownStartup(key)
}

func (d Declared) hasStartupPrefix(key string) bool {
	return slices.ContainsFunc(d.startupPrefixes, func(prefix string) bool { return prefix != "" && strings.HasPrefix(key, prefix) })
}
