package lint

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// workload is an object that makes pods, or a pod that stands for itself.
type workload struct {
	document *manifest.Document
	template *corev1.PodTemplateSpec
	shape    *model.Shape
	// spec is the path of the pod's spec.
	spec string
	// idle means that it has zero replicas, or is a CronJob that is suspended.
	idle bool
}

// workloads leaves out whatever another object of the input makes, and all but one pod of any other owner.
func (l *linter) workloads() (found []workload) {
	// covered has, by kind, namespace and name, the owners whose pods are checked already.
	covered := map[[3]string]bool{}
	for _, d := range l.Input.Documents {
		covered[[3]string{d.Kind, d.Namespace, d.Name}] = d.Object != nil
	}
	for _, d := range l.Input.Documents {
		w := workload{document: d, spec: "spec.template.spec"}
		switch o := d.Object.(type) {
		case *appsv1.Deployment:
			w.template, w.idle = &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1) == 0
		case *appsv1.ReplicaSet:
			w.template, w.idle = &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1) == 0
		case *appsv1.StatefulSet:
			w.template, w.idle = &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1) == 0
		case *appsv1.DaemonSet:
			w.template = &o.Spec.Template
		case *batchv1.Job:
			if manifest.JobEnded(o) {
				continue
			}
			w.template = &o.Spec.Template
		case *batchv1.CronJob:
			w.template, w.idle = &o.Spec.JobTemplate.Spec.Template, ptr.Deref(o.Spec.Suspend, false)
			w.spec = "spec.jobTemplate.spec.template.spec"
		case *corev1.Pod:
			if ingest.Finished(o) || o.Annotations[corev1.MirrorPodAnnotationKey] != "" {
				continue
			}
			w.template, w.spec = &corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec}, "spec"
		default:
			continue
		}
		if owner := metav1.GetControllerOfNoCopy(d.Object); owner != nil {
			key := [3]string{owner.Kind, d.Namespace, owner.Name}
			if covered[key] || owner.Kind == "DaemonSet" {
				continue
			}
			covered[key] = true
		}
		w.shape = ingest.TemplateShape(d.Namespace, w.template)
		found = append(found, w)
	}
	return found
}

func (l *linter) tolerations(w workload) {
	tolerations, where := w.template.Spec.Tolerations, at(w.document, "%s.tolerations", w.spec)
	disrupted := taint.Disrupted()
	cordon := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return t.Key == taint.Cordon().Key })
	switch stays := taint.ToleratesLeaving(tolerations); {
	case stays && w.template.Annotations[lifecycle.AnnotationDrain] != "last":
		severity := Warning
		if w.document.Kind == "DaemonSet" { // Most node agents are meant to.
			severity = Info
		}
		l.report(severity, "never-drained", where, "its pods tolerate "+disrupted.ToString()+", so they are never evicted: they stop with their node, with no grace period",
			"name the taints that they must tolerate, or annotate them "+lifecycle.AnnotationDrain+": last to be stopped gracefully after all others")
	case !stays && cordon >= 0:
		l.report(Warning, "tolerates-cordon-only", at(w.document, "%s.tolerations[%d]", w.spec, cordon),
			"its pods tolerate a cordon, but Tenon drains with "+disrupted.ToString()+", so they are evicted and cannot come back to a leaving node",
			"add "+taint.TolerationFor(disrupted)+" and the annotation "+lifecycle.AnnotationDrain+": last, or drop this toleration")
	}
}

// fitsAPool asks of an empty cluster, so that only what no launch could mend is reported.
func (l *linter) fitsAPool(w workload) {
	if w.document.Kind == "DaemonSet" || w.template.Spec.NodeName != "" || l.incomplete || len(l.snapshot.Pools) == 0 {
		return
	}
	if slices.ContainsFunc(l.snapshot.Nodes, func(node *model.Node) bool {
		return node.Allocatable.Covers(w.shape.Requests) && fit.Admits(w.shape, node.Label, node.Taints)
	}) {
		return
	}
	if reason, refused := l.refusal(w.shape); refused {
		field := map[fit.Rule]string{fit.RuleResources: ".containers", fit.RuleTaint: ".tolerations", fit.RuleNodeAffinity: ".affinity"}[reason.Rule]
		if reason.Rule == fit.RuleNodeAffinity && len(w.template.Spec.NodeSelector) > 0 {
			field = ".nodeSelector"
		}
		severity := Error
		if w.idle {
			severity = Warning
		}
		l.report(severity, "workload-fits-no-pool", place{w.document, w.spec + field}, "its pods fit no pool; the nearest is "+reason.String(), reason.Fix)
	}
}

func (l *linter) refusal(shape *model.Shape) (reason fit.Reason, refused bool) {
	if l.market == nil {
		var shapes []*model.Shape
		for _, w := range l.workloads() {
			shapes = append(shapes, w.shape)
		}
		l.market = fit.NewMarket(&model.Snapshot{Pools: l.snapshot.Pools, DaemonSets: l.snapshot.DaemonSets, Namespaces: l.snapshot.Namespaces}, shapes, fit.Terms{})
	}
	reason = l.market.Indifferent(shape).Required().Explain(fit.HeadroomOf(l.snapshot.Pools, nil))
	// The later rules depend on other pods and on limits, which a plan shows.
	return reason, slices.Contains([]fit.Rule{fit.RuleEmptyPool, fit.RuleNodeAffinity, fit.RuleResources, fit.RuleTaint}, reason.Rule)
}
